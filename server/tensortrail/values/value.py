"""Everything that an expression can give, or a variable hold. Constants and tuples stand for themselves."""

from enum import Enum, auto
from typing import TYPE_CHECKING, Final, TypeAlias


class Missing(Enum):
    ABSENT = auto()


ABSENT: Final = Missing.ABSENT

if TYPE_CHECKING:
    from types import EllipsisType

    from tensortrail.project.finder import Package
    from tensortrail.values import objects
    from tensortrail.values.conditions import Test
    from tensortrail.values.memory import Foreign
    from tensortrail.values.places import Device
    from tensortrail.values.ranks import RankOf, Run
    from tensortrail.values.sizes import Product
    from tensortrail.values.tensors import Tensor
    from tensortrail.values.unknown import Unknown

    Constant: TypeAlias = bool | int | float | str | EllipsisType | None
    Symbolic: TypeAlias = Unknown | Product | Run | RankOf | Test | objects.Choice | objects.Many
    OfTorch: TypeAlias = Tensor | Device | objects.DeviceType | objects.DType
    Container: TypeAlias = objects.ListValue | objects.DictValue | objects.Fields | objects.SliceValue
    Code: TypeAlias = objects.FunctionValue | objects.ClassValue | objects.Bound | objects.Method | objects.External
    Holder: TypeAlias = objects.Instance | objects.Super | Package
    # These are only ever stored, and turn into one of the others when they are read.
    Stored: TypeAlias = objects.Owned | objects.Move | objects.Reformat | objects.LateImport | Foreign | Missing
    Value: TypeAlias = Constant | Symbolic | OfTorch | Container | Code | Holder | Stored | tuple["Value", ...]
else:
    Value = object  # the classes import this module, so only the type checker can list them
