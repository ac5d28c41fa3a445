"""A file of `sql/analysis`: one SELECT, which opens with its parameters and their defaults."""

import re
from dataclasses import dataclass
from pathlib import Path

# 60::float AS min_s,  -- what it means
_PARAMETER = re.compile(r"^ {8}((\S.*)::(\w+)) AS (\w+),? +-- (.*)$", re.MULTILINE)
_GEOMETRY = re.compile(r"::geometry\((\w+)\)")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    default: str  # in SQL
    meaning: str


@dataclass(frozen=True)
class Question:
    name: str
    summary: str
    parameters: tuple[Parameter, ...]
    text: str

    @classmethod
    def of(cls, file: Path) -> Question:
        text = file.read_text("utf-8")
        found = _PARAMETER.findall(text)
        parameters = (Parameter(name, kind, value, why) for _, value, kind, name, why in found)
        return cls(file.stem, text.splitlines()[0].removeprefix("-- "), tuple(parameters), text)

    @property
    def sql_name(self) -> str:
        return self.name.replace("-", "_")

    @property
    def geometry_type(self) -> str:
        return _GEOMETRY.findall(self.text)[-1]

    def definitions(self, srid: int) -> str:
        """A view with the defaults, and a function of the same name that takes the parameters."""
        name, summary = self.sql_name, self.summary.replace("'", "''")
        select = _GEOMETRY.sub(rf"::geometry(\1, {srid})", self.text)
        body = _PARAMETER.sub(lambda line: line[0].replace(line[1], f"{name}.{line[4]}"), select)
        arguments = ", ".join(f"{p.name} {p.kind} = {p.default}" for p in self.parameters)
        return f"""
            CREATE OR REPLACE VIEW {name} AS\n{select}
            COMMENT ON VIEW {name} IS '{summary}';
            CREATE OR REPLACE FUNCTION {name}({arguments}) RETURNS SETOF {name}
            LANGUAGE sql STABLE PARALLEL SAFE BEGIN ATOMIC\n{body} END;
            COMMENT ON FUNCTION {name} IS '{summary}';"""
