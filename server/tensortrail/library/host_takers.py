"""Library functions that turn their arguments into NumPy arrays, and so cannot take a tensor on an accelerator."""

# Left out are those that only index or call the argument's own method, as `np.array_split` and `np.squeeze` do.
_NUMPY_FIRST = (
    "abs absolute acos acosh angle arccos arccosh arcsin arcsinh arctan arctanh argmax argmin argpartition argsort "
    "argwhere around array asanyarray asarray asarray_chkfinite ascontiguousarray asfortranarray asin asinh asmatrix "
    "atan atanh average bincount bitwise_and bitwise_count bitwise_invert bitwise_left_shift bitwise_not bitwise_or "
    "bitwise_right_shift bitwise_xor cbrt ceil choose clip column_stack concatenate conj conjugate copy cos cosh "
    "count_nonzero cumprod cumsum cumulative_prod cumulative_sum deg2rad degrees delete diag diagflat diagonal diff "
    "dstack empty_like exp exp2 expand_dims expm1 fabs fft.fft fft.fft2 fft.fftn fft.fftshift fft.hfft fft.ifft "
    "fft.ifft2 fft.ifftn fft.ifftshift fft.ihfft fft.irfft fft.irfft2 fft.irfftn fft.rfft fft.rfft2 fft.rfftn fix "
    "flatnonzero fliplr flipud floor frexp full_like gcd histogram hstack i0 insert invert iscomplex isfinite isinf "
    "isnan isneginf isposinf lcm ldexp left_shift linalg.cholesky linalg.cond linalg.det linalg.diagonal linalg.eig "
    "linalg.eigh linalg.eigvals linalg.eigvalsh linalg.inv linalg.lstsq linalg.matrix_norm linalg.matrix_power "
    "linalg.matrix_rank linalg.matrix_transpose linalg.norm linalg.pinv linalg.qr linalg.slogdet linalg.solve "
    "linalg.svd linalg.svdvals linalg.tensorinv linalg.trace linalg.vector_norm log log10 log1p log2 logical_not "
    "matrix_transpose matvec median modf nan_to_num nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian "
    "nanmin nanpercentile nanprod nanquantile nanstd nansum nanvar negative ones_like packbits pad partition "
    "percentile poly polyder polyint positive ptp quantile rad2deg radians ravel real_if_close reciprocal repeat "
    "require resize right_shift rint roll roots rot90 round row_stack sign signbit sin sinc sinh sort sort_complex "
    "spacing sqrt square stack take tan tanh tile trace transpose tril trim_zeros triu trunc unique unique_all "
    "unique_counts unique_inverse unique_values unwrap vander vstack where zeros_like".split()
)
_NUMPY_BOTH = (
    "add allclose append arctan2 atan2 atleast_1d atleast_2d atleast_3d broadcast_arrays compress convolve copysign "
    "corrcoef correlate cov cross divide divmod dot equal extract float_power floor_divide fmax fmin fmod "
    "greater greater_equal heaviside histogram2d hypot inner intersect1d isclose isin "
    "kron less less_equal logaddexp logaddexp2 logical_and logical_or logical_xor matmul maximum meshgrid minimum mod "
    "multiply nextafter not_equal outer polyadd polydiv polymul polysub polyval pow power remainder searchsorted "
    "subtract trapezoid true_divide union1d vdot vecdot linalg.cross linalg.matmul linalg.outer linalg.vecdot".split()
)


def _named(module: str, names: str, count: int) -> dict[str, int]:
    return {f"{module}.{name}": count for name in names.split()}


# By name: how many of its leading arguments it converts.
TAKERS = {
    **_named("numpy", " ".join(_NUMPY_FIRST), 1),
    **_named("numpy", " ".join(_NUMPY_BOTH), 2),
    **_named(
        "sklearn.metrics",
        "accuracy_score balanced_accuracy_score f1_score precision_score recall_score precision_recall_fscore_support "
        "confusion_matrix classification_report cohen_kappa_score matthews_corrcoef jaccard_score roc_auc_score "
        "roc_curve average_precision_score precision_recall_curve log_loss mean_squared_error mean_absolute_error "
        "r2_score adjusted_rand_score normalized_mutual_info_score",
        2,
    ),
    **_named("matplotlib.pyplot", "imshow matshow hist", 1),
    **_named("matplotlib.pyplot", "plot scatter semilogy", 2),
    **_named("scipy.stats", "pearsonr spearmanr kendalltau", 2),
    **_named("scipy.optimize", "linear_sum_assignment", 1),
    **_named("scipy.linalg", "sqrtm inv eigh svd", 1),
    **_named("scipy.spatial.distance", "cdist", 2),
    **_named("scipy.ndimage", "gaussian_filter zoom label distance_transform_edt", 1),
    **_named("pandas", "DataFrame Series", 1),
}


def spoken(name: str) -> str:
    """As users write it."""
    module, _, short = name.partition(".")
    return f"`np.{short}`" if module == "numpy" else f"`{name.rpartition('.')[2]}`"
