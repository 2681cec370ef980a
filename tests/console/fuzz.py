"""Checks a server of the tests' own against its OpenAPI description, with schemathesis."""

import json
import subprocess
import sys
from pathlib import Path

request_file = Path(sys.argv[1])
request = json.loads(request_file.read_text())
checks = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "ignored_auth",
]
command = [
    str(Path(sys.executable).with_name("schemathesis")),
    "run",
    f"{request['url']}/openapi.json",
    f"--header=Authorization: Bearer {request['token']}",
    f"--checks={','.join(checks)}",
    # It would end this run's session.
    "--exclude-name=DELETE /v1/session",
    "--phases=fuzzing",
    "--max-examples=10",
    "--seed=1",
    "--suppress-health-check=all",
]
done = subprocess.run(command, capture_output=True, text=True, cwd=request_file.parent, check=False)
print(json.dumps({"passed": done.returncode == 0, "output": done.stdout + done.stderr}))
