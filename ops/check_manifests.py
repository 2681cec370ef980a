"""Validates the Kubernetes manifests on standard input. An unknown field or kind is an error."""

import sys

import yaml
from cloudcoil.models.keda.v1alpha1 import ScaledObject
from cloudcoil.models.prometheus_operator.v1 import PodMonitor, PrometheusRule
from kubernetes_validate.utils import validate
from pydantic import BaseModel

# The oldest in which every field that we use is stable, and the newest that has a schema.
VERSIONS = ["1.31", "1.37"]
# These models are generated from the projects' custom resource definitions.
CUSTOM: dict[str, type[BaseModel]] = {
    "PodMonitor": PodMonitor,
    "PrometheusRule": PrometheusRule,
    "ScaledObject": ScaledObject,
}


def main() -> None:
    manifests = list(yaml.safe_load_all(sys.stdin))
    if not manifests:
        sys.exit("error: no manifest on standard input")
    for manifest in manifests:
        if model := CUSTOM.get(manifest["kind"]):
            model.model_validate(manifest, extra="forbid")
        else:
            for version in VERSIONS:
                validate(manifest, version, strict=True)
        print(f"valid: {manifest['kind']} {manifest['metadata']['name']}")


if __name__ == "__main__":
    main()
