"""`DataLoader`: samples go through `collate_fn`, or are stacked."""

from tensortrail.flow import calls, classes, subscripts
from tensortrail.flow.machine import Machine
from tensortrail.flow.plugs import MODELS, Model, builtin
from tensortrail.library.devices import on_host
from tensortrail.syntax.sites import Site
from tensortrail.values.layouts import row_major
from tensortrail.values.objects import Arguments, Choice, DictValue, External, Fields, Instance, Items, Many
from tensortrail.values.places import MOVABLE, NOWHERE, Reason, Where
from tensortrail.values.tensors import ASSUMED_LAYOUT, NUMPY, UNCLEAR_LAYOUT, UNSURE, Tensor
from tensortrail.values.trails import StepKind
from tensortrail.values.unknown import Unknown, located, number
from tensortrail.values.value import Value

_DEEPEST = 4
LOADER = "torch.utils.data.DataLoader"
_IS_SINGLE = ("is single",)


class LoaderModel(Model):
    def is_for(self, base: str) -> bool:
        return base == LOADER

    def elements(self, m: Machine, instance: Instance) -> Items | None:
        return (Many(_batch(m, instance)),) if "collate_fn" in instance.attributes else None


MODELS.append(LoaderModel())


@builtin("torch.utils.data.DataLoader torch.utils.data.dataloader.DataLoader")
def _loader(m: Machine, arguments: Arguments, site: Site) -> Value:
    if arguments.is_open and "collate_fn" not in arguments.keywords:
        return Unknown()
    loader = classes.new_instance(m, External(LOADER), site)
    loader.attributes.update(dataset=arguments.get(0, "dataset"), collate_fn=arguments.get(6, "collate_fn"))
    if arguments.get(1, "batch_size", 1) is None:
        return Unknown()
    loader.attributes[_IS_SINGLE] = arguments.get(1, "batch_size", 1) == 1 and "batch_sampler" not in arguments.keywords
    return loader


@builtin("torch.utils.data.TensorDataset")
def _tensor_dataset(m: Machine, arguments: Arguments, site: Site) -> Value:
    sample = tuple(
        Many(Unknown()) if isinstance(t, Many) else subscripts.item(m, t, number(), site) for t in arguments.positional
    )
    return (Many(sample),)


def _batch(m: Machine, loader: Instance) -> Value:
    site, stored = loader.site, loader.attributes
    assert site is not None
    sample = subscripts.item(m, stored["dataset"], number(), site)
    if stored["collate_fn"] is not None:
        samples = (sample,) if stored[_IS_SINGLE] else (Many(sample),)
        return calls.call(m, stored["collate_fn"], Arguments([m.state.new_list(samples)]), site)
    size = 1 if stored[_IS_SINGLE] else number("batch_size")
    m.context.mark_batch(size, site, "puts the batch first")
    return _stacked(m, sample, size, site)


def _stacked(m: Machine, sample: Value, size: Unknown | int, site: Site, depth: int = 0) -> Value:
    """`default_collate`. Samples that we cannot see are taken to be on the host, as nearly all are."""
    if isinstance(sample, Choice):
        return m.state.each_choice([sample], lambda picked: _stacked(m, picked[0], size, site, depth))
    if isinstance(sample, Many):
        return Many(_stacked(m, sample.element, size, site, depth + 1))
    if (items := m.state.items(sample)) is not None and depth < _DEEPEST:
        parts = tuple(_stacked(m, item, size, site, depth + 1) for item in items)
        return Fields(sample.names, parts) if isinstance(sample, Fields) else m.state.new_list(parts)
    if isinstance(sample, DictValue) and depth < _DEEPEST:
        store = m.state.new_store()
        store.update({key: _stacked(m, value, size, site, depth + 1) for key, value in sample.store.items()})
        return DictValue(store)
    device = on_host(m.context, site, "gives batches on the CPU", StepKind.OTHER, Reason.BATCHED)
    known = sample.device if isinstance(sample, (Tensor, Unknown)) else None
    if known and (known.where is Where.CARD or known.where in MOVABLE):
        device = known
    if not isinstance(sample, Tensor):
        return located(device)
    doubts = sample.doubts & ~(NUMPY | UNCLEAR_LAYOUT) | ASSUMED_LAYOUT | UNSURE
    return Tensor(
        row_major([size, *sample.shape]),
        doubts,
        NOWHERE if sample.device.where in (Where.ARGUMENT, Where.UNKNOWN) else device,
        (object(),),
        sample.dtype,
    )
