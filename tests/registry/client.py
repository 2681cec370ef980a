"""Avro as a client that we did not write reads and writes it.

Usage: client.py ACTION REQUEST, where REQUEST is a JSON file. The answer is JSON on stdout.
"""

import datetime
import decimal
import json
import sys

import fastavro
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
    prefix_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

DECIMALS = {
    "value",
    "length",
    "width",
    "height",
    "quantity",
    "unit_value",
    "total_value",
    "account_age_days",
}


def typed(record):
    """Gives a consignment's numbers and dates the Python types of Avro's logical ones."""
    for name, value in record.items():
        if value is not None and name in DECIMALS:
            record[name] = decimal.Decimal(str(value))
        elif value is not None and name == "ship_date":
            record[name] = datetime.date.fromisoformat(value)
    return record


def plain(value):
    if isinstance(value, decimal.Decimal):
        return int(value) if value == int(value) else float(value)
    return value.isoformat()


def client(request):
    """A registry on a busy machine is slow, and a repeated request would conflict with the first."""
    return SchemaRegistryClient({"url": request["url"], "timeout": 140})


def register(request):
    registry = client(request)
    references = [SchemaReference(name, name, 1) for name in request.get("references", [])]
    schema = Schema(request["schema"], request.get("type", "AVRO"), references)
    identity = registry.register_schema(request["subject"], schema)
    if "level" in request:
        registry.set_compatibility(request["subject"], request["level"])
    return identity


def serialise(request):
    registry = client(request)
    references = [SchemaReference(name, name, 1) for name in request.get("references", [])]
    framing = header_schema_id_serializer if request.get("header") else prefix_schema_id_serializer
    settings = {"schema.id.serializer": framing, "subject.name.strategy.type": "TOPIC"}
    for schema in request.get("schemas") or [request["schema"]]:
        serialiser = AvroSerializer(registry, Schema(schema, "AVRO", references), conf=settings)
        for line in request["records"]:
            context = SerializationContext(request["topic"], MessageField.VALUE, {})
            value = serialiser(json.loads(line, object_hook=typed), context)
            yield {
                "value": list(value),
                "headers": {name: list(data) for name, data in context.headers.items()},
            }


def deserialise(request):
    registry = client(request)
    deserialiser = AvroDeserializer(registry, conf={"subject.name.strategy.type": "TOPIC"})
    context = SerializationContext(request["topic"], MessageField.VALUE)
    return [deserialiser(bytes(value), context) for value in request["values"]]


def write_file(request):
    records = [json.loads(line, object_hook=typed) for line in request["records"]]
    with open(request["path"], "wb") as file:
        fastavro.writer(
            file, json.loads(request["schema"]), records, codec="deflate", sync_interval=4000
        )


ACTIONS = {
    "register": register,
    "serialise": lambda request: list(serialise(request)),
    "deserialise": deserialise,
    "write_file": write_file,
}

if __name__ == "__main__":
    with open(sys.argv[2], encoding="utf-8") as source:
        json.dump(ACTIONS[sys.argv[1]](json.load(source)), sys.stdout, default=plain)
