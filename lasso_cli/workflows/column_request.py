"""What the column options ask for: terms, exclusions and roles."""

from dataclasses import replace

from lasso_cli.errors import OptionError
from lasso_cli.formula.nodes import Node, Term, make_column
from lasso_cli.inference.column_types import get_default_type, list_inference_sources
from lasso_cli.inference.roles import infer_column_specs, infer_role_from_header
from lasso_cli.io import Table
from lasso_cli.options.groups import ColumnOptions
from lasso_cli.preprocessing.binding import apply_column_specs, bind_terms
from lasso_cli.preprocessing.specs import ColumnSpec, Role
from lasso_cli.preprocessing.statistics import ColumnStatistics

RANKING_FUNCTIONS = ("order", "figure")  # such a term replaces the category that it reads
EXCLUDING_ROLES = (Role.ID, Role.IGNORE)


def _find_given_roles(table: Table, options: ColumnOptions) -> dict[str, Role]:
    roles = {table.find_column(name): Role.CATEGORY for name in options.categorical}
    for typed_name, role in options.role:
        name = table.find_column(typed_name)
        if roles.setdefault(name, Role(role)) != role:
            raise OptionError(f"`{name}` is given two roles, {roles[name]} and {role}. Choose one.")
    return roles


class ColumnRequest:
    """What the options ask of each column, before any value has been seen."""

    def __init__(
        self, table: Table, options: ColumnOptions, target: str, reserved: dict[str, Role]
    ) -> None:
        self.table, self.options = table, options
        self.listed_count = len(options.features or ())
        self.terms = bind_terms([*(options.features or ()), *options.add_features], table)
        roles = _find_given_roles(table, options)
        self.excluded = {table.find_column(name) for name in options.exclude}
        self.excluded |= {name for name, role in roles.items() if role in EXCLUDING_ROLES}
        self.given_roles = {name: role for name, role in roles.items() if name not in self.excluded}
        self._check_conflicts(target, roles)
        # --categorical gives a date a column for each value, but it may still be the sale date.
        categorical = set(map(table.find_column, options.categorical))
        self.categorical_dates = categorical & table.date_columns
        for name in self.categorical_dates:
            del self.given_roles[name]
        if options.features is not None:
            listed = self.terms[: self.listed_count]
            kept = [term for term in listed if self.excluded.isdisjoint(term.node.list_columns())]
            self.terms = kept + self.terms[self.listed_count :]
        self.required = {name for term in self.terms for name in term.node.list_columns()}
        self.required |= self.given_roles.keys()

        # The roles of the columns that are not features by default, whatever their values.
        self.fixed_roles: dict[str, Role] = {}
        for name in table.column_names:
            role = reserved.get(name) or infer_role_from_header(name, table, target)
            if name in self.excluded:
                role = roles.get(name, Role.ID if role == Role.ID else Role.IGNORE)
            elif name in self.given_roles:
                role = None
            elif options.features is not None and not role:
                role = Role.IGNORE
            if role:
                self.fixed_roles[name] = role
        plain = {term.node.uncategorized.value for term in self.terms}
        self.required_plain = plain | self.given_roles.keys()

    def _check_conflicts(self, target: str, roles: dict[str, Role]) -> None:
        used = {name for term in self.terms for name in term.node.list_columns()}
        if target in used or target in roles:
            raise OptionError(f"`{target}` is the target, so no feature or --role may use it.")
        if self.options.features is not None:
            named = {"--exclude": self.options.exclude, "--categorical": self.options.categorical}
            named["--role"] = tuple(self.given_roles)
            for flag, names in named.items():
                for name in (
                    name for name in map(self.table.find_column, names) if name not in used
                ):
                    raise OptionError(
                        f"{flag} {name} has no effect, because no term in --features uses it."
                    )
            return
        plain = {term.node.uncategorized.value for term in self.terms}
        plain |= {name for name, role in roles.items() if role not in EXCLUDING_ROLES}
        conflicts = plain & self.excluded
        if conflicts:
            raise OptionError(f"`{min(conflicts)}` is both asked for and in --exclude. Choose one.")

    def _list_read_columns(self) -> list[str]:
        names = self.table.column_names
        return [name for name in names if name in self.required or name not in self.fixed_roles]

    def list_inference_sources(self) -> tuple[Node, ...]:
        sources = []
        for name in self._list_read_columns():
            sources += list_inference_sources(name, self.table, self.given_roles.get(name))
        return tuple(sources)

    def list_leak_partners(self) -> list[Node]:
        """Columns that are no features, although a leak may be the price over one of them."""
        if self.options.features is not None:
            return []
        roles = (Role.OTHER_PRICE, Role.IGNORE, Role.WEIGHTS, Role.FOLDS)
        names = (name for name, role in self.fixed_roles.items() if role in roles)
        return [make_column(name) for name in names if self.table.has_numbers(name)]

    def infer_specs(
        self, statistics: ColumnStatistics, keeps_constants: bool
    ) -> tuple[dict[str, ColumnSpec], list[str]]:
        forced = {name for name in self.required if name in self.fixed_roles} | self.required_plain
        inferred, leaks = infer_column_specs(
            self.table,
            statistics,
            self._list_read_columns(),
            forced & self.required,
            self.given_roles,
            keeps_constants,
        )
        specs = {}
        for name in self.table.column_names:
            spec = inferred.get(name) or ColumnSpec(
                self.fixed_roles[name], get_default_type(name, self.table)
            )
            specs[name] = (
                replace(spec, blank_is_zero=False) if self.options.missing != "fill" else spec
            )
        return specs, leaks

    def build_terms(self, specs: dict[str, ColumnSpec]) -> list[Term]:
        """The default terms, and then those that were typed."""
        nodes = (node for term in self.terms for node in term.node.iter_nodes())
        replaced = {node.args[0].value for node in nodes if node.op in RANKING_FUNCTIONS}
        replaced |= {term.node.uncategorized.value for term in self.terms}
        defaults = []
        for name, spec in specs.items() if self.options.features is None else ():
            if spec.is_feature and name not in replaced and name not in self.fixed_roles:
                defaults.append(Term(make_column(name)))
        terms = [t._replace(node=self._categorize_dates(t.node)) for t in (*defaults, *self.terms)]
        return [apply_column_specs(term, self.table, specs) for term in terms]

    def _categorize_dates(self, node: Node) -> Node:
        if node.op in ("*", "pairs"):
            return node.with_args(*map(self._categorize_dates, node.args))
        is_categorical = node.op == "column" and node.value in self.categorical_dates
        return Node("cat", (node,)) if is_categorical else node
