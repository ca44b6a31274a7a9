"""libcst nodes to IR, by direct dispatch: visitors and providers cost several times the parse."""

from collections.abc import Callable, Sequence
from typing import Any
from unicodedata import normalize

import libcst as cst

from tensortrail.syntax import ir
from tensortrail.syntax.facts import Facts

_CONSTANTS: dict[str, bool | None] = {"None": None, "True": True, "False": False}
_OPERATORS = {
    "Add": "add", "Subtract": "sub", "Multiply": "mul", "Divide": "truediv", "FloorDivide": "floordiv",
    "Modulo": "mod", "Power": "pow", "MatrixMultiply": "matmul", "LeftShift": "lshift", "RightShift": "rshift",
    "BitOr": "or_", "BitAnd": "and_", "BitXor": "xor", "LessThan": "lt", "LessThanEqual": "le",
    "GreaterThan": "gt", "GreaterThanEqual": "ge", "Equal": "eq", "NotEqual": "ne", "In": "in",
    "NotIn": "not in", "Is": "is", "IsNot": "is not", "Not": "not", "Minus": "neg", "Plus": "pos",
    "BitInvert": "invert",
}  # fmt: skip


class Lowering:
    """`nodes[n]` is the libcst node behind the IR node whose id is `n`."""

    def __init__(self) -> None:
        self.nodes: list[cst.CSTNode] = []
        self.facts = Facts()
        self._yields = False

    def _id(self, node: cst.CSTNode) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def block(self, statements: Sequence[cst.CSTNode]) -> list[ir.Node]:
        lowered: list[ir.Node] = []
        for statement in statements:
            if lower := _STATEMENTS.get(type(statement)):
                lowered += lower(self, statement)
        return lowered

    def _suite(self, clause: cst.Else | cst.Finally | None) -> list[ir.Node]:
        return self.block(clause.body.body) if clause else []

    def expression(self, node: cst.CSTNode) -> ir.Node:
        lower = _EXPRESSIONS.get(type(node))
        return lower(self, node) if lower else ir.Opaque(self._id(node))

    def _optional(self, node: cst.CSTNode | None) -> ir.Node | None:
        return None if node is None else self.expression(node)

    # Expressions

    def _name(self, node: cst.Name) -> ir.Node:
        name = node.value
        if name in _CONSTANTS:
            return ir.Literal(self._id(node), _CONSTANTS[name])
        name = name if name.isascii() else normalize("NFKC", name)
        self.facts.names.add(name)
        return ir.Name(self._id(node), name)

    def _integer(self, node: cst.Integer) -> ir.Node:
        return ir.Literal(self._id(node), int(node.value, 0)) if len(node.value) < 16 else ir.Opaque(self._id(node))

    def _float(self, node: cst.Float) -> ir.Node:
        return ir.Literal(self._id(node), float(node.value))

    def _string(self, node: cst.SimpleString) -> ir.Node:
        return ir.Literal(self._id(node), node.raw_value)

    def _ellipsis(self, node: cst.Ellipsis) -> ir.Node:
        return ir.Literal(self._id(node), ...)

    def _formatted(self, node: cst.FormattedString) -> ir.Node:
        parts = [
            self.expression(part.expression)
            if isinstance(part, cst.FormattedStringExpression)
            else ir.Literal(self._id(part), getattr(part, "value", ""))
            for part in node.parts
        ]
        return ir.Formatted(self._id(node), parts)

    def _attribute(self, node: cst.Attribute) -> ir.Node:
        self.facts.names.add(node.attr.value)
        return ir.Attribute(self._id(node), self.expression(node.value), node.attr.value)

    def _call(self, node: cst.Call) -> ir.Node:
        call = ir.Call(self._id(node), self.expression(node.func), [], [])
        self.facts.note_call(call.callee)
        for argument in node.args:
            value = self.expression(argument.value)
            if argument.keyword or argument.star == "**":
                call.keywords.append((argument.keyword.value if argument.keyword else None, value))
            else:
                call.arguments.append(ir.Starred(self._id(argument), value) if argument.star else value)
        return call

    def _starred(self, node: cst.StarredElement) -> ir.Node:
        return ir.Starred(self._id(node), self.expression(node.value))

    def _element(self, node: cst.Element) -> ir.Node:
        return self.expression(node.value)

    def _subscript(self, node: cst.Subscript) -> ir.Node:
        owner = self.expression(node.value)
        parts = [self.expression(element.slice) for element in node.slice]
        if len(parts) == 1 and not isinstance(node.slice[0].comma, cst.Comma) and type(parts[0]) is not ir.Starred:
            return ir.Subscript(self._id(node), owner, parts[0])
        return ir.Subscript(self._id(node), owner, ir.Display(self._id(node.slice[0]), False, parts))

    def _index(self, node: cst.Index) -> ir.Node:
        value = self.expression(node.value)
        return ir.Starred(self._id(node), value) if node.star else value

    def _slice(self, node: cst.Slice) -> ir.Node:
        parts = self._optional(node.lower), self._optional(node.upper), self._optional(node.step)
        return ir.Slice(self._id(node), parts)

    def _binary(self, node: cst.BinaryOperation) -> ir.Node:
        operator = _OPERATORS[type(node.operator).__name__]
        return ir.Binary(self._id(node), operator, self.expression(node.left), self.expression(node.right))

    def _unary(self, node: cst.UnaryOperation) -> ir.Node:
        operator, operand = _OPERATORS[type(node.operator).__name__], self.expression(node.expression)
        if operator == "neg" and isinstance(operand, ir.Literal) and isinstance(operand.value, int | float):
            return ir.Literal(self._id(node), -operand.value)
        return ir.Unary(self._id(node), operator, operand)

    def _logical(self, node: cst.BooleanOperation) -> ir.Node:
        is_and = isinstance(node.operator, cst.And)
        return ir.Logical(self._id(node), is_and, self.expression(node.left), self.expression(node.right))

    def _comparison(self, node: cst.Comparison) -> ir.Node:
        left = self.expression(node.left)
        links: list[ir.Node] = []
        for link in node.comparisons:
            right = self.expression(link.comparator)
            links.append(ir.Binary(self._id(node), _OPERATORS[type(link.operator).__name__], left, right))
            left = right
        chain = links.pop()
        while links:
            chain = ir.Logical(self._id(node), True, links.pop(), chain)
        return chain

    def _conditional(self, node: cst.IfExp) -> ir.Node:
        return ir.Conditional(self._id(node), *map(self.expression, (node.test, node.body, node.orelse)))

    def _display(self, node: cst.Tuple | cst.List | cst.Set) -> ir.Node:
        items = [self.expression(element) for element in node.elements]
        return ir.Display(self._id(node), not isinstance(node, cst.Tuple), items)

    def _dict(self, node: cst.Dict) -> ir.Node:
        items = [(self._optional(getattr(item, "key", None)), self.expression(item.value)) for item in node.elements]
        return ir.DictDisplay(self._id(node), items)

    def _comprehension(self, node: cst.ListComp | cst.SetComp | cst.GeneratorExp | cst.DictComp) -> ir.Node:
        clauses = []
        clause: cst.CompFor | None = node.for_in
        while clause:
            conditions = [self.expression(condition.test) for condition in clause.ifs]
            clauses.append((self.expression(clause.target), self.expression(clause.iter), conditions))
            clause = clause.inner_for_in
        if isinstance(node, cst.DictComp):
            return ir.Comprehension(self._id(node), self.expression(node.key), self.expression(node.value), clauses)
        is_lazy = isinstance(node, cst.GeneratorExp)
        return ir.Comprehension(self._id(node), None, self.expression(node.elt), clauses, is_lazy)

    def _walrus(self, node: cst.NamedExpr) -> ir.Node:
        return ir.Walrus(self._id(node), self.expression(node.target), self.expression(node.value))

    def _await(self, node: cst.Await) -> ir.Node:
        return self.expression(node.expression)

    def _yield(self, node: cst.Yield) -> ir.Node:
        self._yields = True
        if isinstance(node.value, cst.From):
            return ir.Yield(self._id(node), self.expression(node.value.item), True)
        return ir.Yield(self._id(node), self._optional(node.value), False)

    def _parameter(self, node: cst.Param) -> ir.Parameter:
        annotation = self.expression(node.annotation.annotation) if node.annotation else None
        return ir.Parameter(
            self._id(node.name), normalize("NFKC", node.name.value), self._optional(node.default), annotation
        )

    def _function(self, node: cst.FunctionDef | cst.Lambda) -> ir.Function:
        outer_yields, self._yields = self._yields, False
        if isinstance(node, cst.Lambda):
            name, decorators = "lambda", []
            body: list[ir.Node] = [ir.Return(self._id(node.body), self.expression(node.body))]
        else:
            name, decorators = node.name.value, [self.expression(d.decorator) for d in node.decorators]
            body = self.block(node.body.body)
        is_generator, self._yields = self._yields, outer_yields
        parameters = node.params
        return ir.Function(
            self._id(node),
            name,
            [self._parameter(p) for p in (*parameters.posonly_params, *parameters.params)],
            [self._parameter(p) for p in parameters.kwonly_params],
            self._parameter(parameters.star_arg) if isinstance(parameters.star_arg, cst.Param) else None,
            self._parameter(parameters.star_kwarg) if parameters.star_kwarg else None,
            body,
            decorators,
            is_generator,
        )

    # Statements

    def _line(self, node: cst.SimpleStatementLine) -> list[ir.Node]:
        return self.block(node.body)

    def _bind(self, name: cst.Name, value: ir.Node) -> list[ir.Node]:
        return [ir.Assign(self._id(name), [self.expression(name)], value)]

    def _def(self, node: cst.FunctionDef) -> list[ir.Node]:
        return self._bind(node.name, self._function(node))

    def _class(self, node: cst.ClassDef) -> list[ir.Node]:
        bases = [self.expression(base.value) for base in node.bases]
        decorators = [self.expression(d.decorator) for d in node.decorators]
        body = self.block(node.body.body)
        return self._bind(node.name, ir.Class(self._id(node), node.name.value, bases, body, decorators))

    def _assign(self, node: cst.Assign) -> list[ir.Node]:
        targets = [self.expression(target.target) for target in node.targets]
        return [self._assignment(node, targets, node.value)]

    def _assignment(self, node: cst.CSTNode, targets: list[ir.Node], value: cst.CSTNode) -> ir.Node:
        assignment = ir.Assign(self._id(node), targets, self.expression(value))
        for target in targets:
            self.facts.note_target(target, assignment.value)
        return assignment

    def _annotated(self, node: cst.AnnAssign) -> list[ir.Node]:
        target = self.expression(node.target)
        declared: list[ir.Node] = [ir.Declare(self._id(node), target.name)] if isinstance(target, ir.Name) else []
        return [*declared, self._assignment(node, [target], node.value)] if node.value else declared

    def _augmented(self, node: cst.AugAssign) -> list[ir.Node]:
        operator = _OPERATORS[type(node.operator).__name__.removesuffix("Assign")]
        update = ir.AugmentedAssign(self._id(node), operator, self.expression(node.target), self.expression(node.value))
        self.facts.note_target(update.target, update.value)
        return [update]

    def _evaluate(self, node: cst.Expr) -> list[ir.Node]:
        if isinstance(node.value, cst.SimpleString):
            return []
        return [ir.Evaluate(self._id(node), self.expression(node.value))]

    def _return(self, node: cst.Return) -> list[ir.Node]:
        return [ir.Return(self._id(node), self._optional(node.value))]

    def _jump(self, node: cst.Raise | cst.Break | cst.Continue) -> list[ir.Node]:
        if isinstance(node, cst.Raise):
            return [ir.Jump(self._id(node), "raise")]
        return [ir.Jump(self._id(node), "break" if isinstance(node, cst.Break) else "continue")]

    def _assert(self, node: cst.Assert) -> list[ir.Node]:
        return [ir.If(self._id(node), self.expression(node.test), [], [ir.Jump(self._id(node), "raise")])]

    def _if(self, node: cst.If) -> list[ir.Node]:
        test, body = self.expression(node.test), self.block(node.body.body)
        orelse = self._if(node.orelse) if isinstance(node.orelse, cst.If) else self._suite(node.orelse)
        return [ir.If(self._id(node), test, body, orelse)]

    def _loop(self, node: cst.For | cst.While) -> list[ir.Node]:
        target, source = (node.target, node.iter) if isinstance(node, cst.For) else (None, node.test)
        header = self._optional(target), self.expression(source)
        return [ir.Loop(self._id(node), *header, self.block(node.body.body), self._suite(node.orelse))]

    def _with(self, node: cst.With) -> list[ir.Node]:
        items = [(self.expression(i.item), self._optional(i.asname.name if i.asname else None)) for i in node.items]
        return [ir.With(self._id(node), items, self.block(node.body.body))]

    def _try(self, node: cst.Try | cst.TryStar) -> list[ir.Node]:
        body = self.block(node.body.body)
        handlers = [(self._optional(handler.type), self.block(handler.body.body)) for handler in node.handlers]
        return [ir.Try(self._id(node), body, handlers, self._suite(node.orelse), self._suite(node.finalbody))]

    def _match(self, node: cst.Match) -> list[ir.Node]:
        """A chain of `if`s over a hidden variable; only value patterns keep their meaning."""
        subject = ir.Name(self._id(node.subject), f"<subject {len(self.nodes)}>")
        chain: list[ir.Node] = []
        for case in reversed(node.cases):
            pattern = case.pattern
            test: ir.Node = ir.Opaque(self._id(pattern))
            if isinstance(pattern, cst.MatchValue | cst.MatchSingleton):
                test = ir.Binary(test.id, "eq", subject, self.expression(pattern.value))
            elif isinstance(pattern, cst.MatchAs) and pattern.pattern is None:
                test = ir.Literal(test.id, True)
            if case.guard:
                test = ir.Logical(test.id, True, test, ir.Opaque(test.id))
            body = [step for name in _captures(pattern) for step in self._bind(name, ir.Opaque(test.id))]
            chain = [ir.If(test.id, test, body + self.block(case.body.body), chain)]
        return [ir.Assign(subject.id, [subject], self.expression(node.subject)), *chain]

    def _import(self, node: cst.Import) -> list[ir.Node]:
        imports: list[ir.Node] = []
        for alias in node.names:
            module = _dotted(alias.name)
            name = _dotted(alias.asname.name) if alias.asname else (module := module.partition(".")[0])
            imports.append(ir.Import(self._id(alias), name, module, 0, None, _dotted(alias.name)))
        return imports

    def _import_from(self, node: cst.ImportFrom) -> list[ir.Node]:
        module, level = _dotted(node.module), len(node.relative)
        self.facts.names.update(() if isinstance(node.names, cst.ImportStar) else (_dotted(a.name) for a in node.names))
        if isinstance(node.names, cst.ImportStar):
            return [ir.Import(self._id(node), "*", module, level, "*")]
        return [
            ir.Import(self._id(a), _dotted(a.asname.name if a.asname else a.name), module, level, _dotted(a.name))
            for a in node.names
        ]

    def _outer(self, node: cst.Global | cst.Nonlocal) -> list[ir.Node]:
        names = [item.name.value for item in node.names]
        self.facts.outer_names.update(names)
        return [ir.Outer(self._id(node), names, isinstance(node, cst.Global))]

    def _delete(self, node: cst.Del) -> list[ir.Node]:
        return [ir.Delete(self._id(node), self.expression(node.target))]


def _dotted(node: cst.CSTNode | None) -> str:
    if isinstance(node, cst.Attribute):
        return f"{_dotted(node.value)}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


def _captures(pattern: cst.CSTNode) -> list[cst.Name]:
    own = getattr(pattern, "name", None) or getattr(pattern, "rest", None)
    inner = [name for child in pattern.children for name in _captures(child)]
    return [own, *inner] if isinstance(own, cst.Name) else inner


_EXPRESSIONS: dict[type, Callable[[Lowering, Any], ir.Node]] = {
    cst.Name: Lowering._name,
    cst.Integer: Lowering._integer,
    cst.Float: Lowering._float,
    cst.SimpleString: Lowering._string,
    cst.Ellipsis: Lowering._ellipsis,
    cst.FormattedString: Lowering._formatted,
    cst.Attribute: Lowering._attribute,
    cst.Call: Lowering._call,
    cst.Element: Lowering._element,
    cst.StarredElement: Lowering._starred,
    cst.Subscript: Lowering._subscript,
    cst.Index: Lowering._index,
    cst.Slice: Lowering._slice,
    cst.BinaryOperation: Lowering._binary,
    cst.UnaryOperation: Lowering._unary,
    cst.BooleanOperation: Lowering._logical,
    cst.Comparison: Lowering._comparison,
    cst.IfExp: Lowering._conditional,
    cst.Dict: Lowering._dict,
    cst.NamedExpr: Lowering._walrus,
    cst.Await: Lowering._await,
    cst.Yield: Lowering._yield,
    cst.Lambda: Lowering._function,
    **dict.fromkeys((cst.Tuple, cst.List, cst.Set), Lowering._display),
    **dict.fromkeys((cst.ListComp, cst.SetComp, cst.GeneratorExp, cst.DictComp), Lowering._comprehension),
}
_STATEMENTS: dict[type, Callable[[Lowering, Any], list[ir.Node]]] = {
    cst.SimpleStatementLine: Lowering._line,
    cst.FunctionDef: Lowering._def,
    cst.ClassDef: Lowering._class,
    cst.Assign: Lowering._assign,
    cst.AnnAssign: Lowering._annotated,
    cst.AugAssign: Lowering._augmented,
    cst.Expr: Lowering._evaluate,
    cst.Return: Lowering._return,
    cst.Assert: Lowering._assert,
    cst.If: Lowering._if,
    cst.With: Lowering._with,
    cst.Match: Lowering._match,
    cst.Import: Lowering._import,
    cst.ImportFrom: Lowering._import_from,
    cst.Del: Lowering._delete,
    **dict.fromkeys((cst.Raise, cst.Break, cst.Continue), Lowering._jump),
    **dict.fromkeys((cst.For, cst.While), Lowering._loop),
    **dict.fromkeys((cst.Try, cst.TryStar), Lowering._try),
    **dict.fromkeys((cst.Global, cst.Nonlocal), Lowering._outer),
}
