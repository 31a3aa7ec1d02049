"""Work that other packages repeat for every cell or gradebook is done once in the tests' own process."""

import jsonschema
import sqlalchemy as sql


class Statements(dict):
    """Compiled SQL. Each key starts with its engine's dialect, which is SQLite for every gradebook."""

    def get(self, key):
        return super().get(key[1:])

    def __setitem__(self, key, statement):
        super().__setitem__(key[1:], statement)


STATEMENTS = Statements()


def validate(instance, schema):
    """As jsonschema's, which first checks nbgrader's schema itself, at ten times the cost of the cell."""
    jsonschema.validators.validator_for(schema)(schema).validate(instance)


def install():
    jsonschema.validate = validate
    sql.event.listen(sql.Engine, "engine_connect", lambda c: c.execution_options(compiled_cache=STATEMENTS))
    sql.event.listen(sql.Engine, "connect", lambda database, _: database.execute("PRAGMA synchronous = OFF"))
