"""Prints a Foundry stream's schema, or gives it the one on standard input."""

import argparse
import sys

from foundry_sdk import FoundryClient
from foundry_sdk.v2.core.models import StreamSchema
from foundry_sdk.v2.streams.models import CreateStreamRequestStreamSchema

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("action", choices=["get", "create", "reset"])
parser.add_argument("dataset", help="the RID of the stream's dataset")
parser.add_argument("branch")
args = parser.parse_args()

# The client reads FOUNDRY_HOSTNAME and FOUNDRY_TOKEN.
streams = FoundryClient().streams.Dataset.Stream

if args.action == "get":
    stream = streams.get(args.dataset, args.branch)
    text = stream.schema_.model_dump_json(by_alias=True, exclude_none=True)
    sys.stdout.buffer.write(text.encode() + b"\n")
elif args.action == "create":
    first = CreateStreamRequestStreamSchema.model_validate_json(sys.stdin.buffer.read())
    streams.create(args.dataset, branch_name=args.branch, schema=first)
else:
    # A reset clears the stream's records.
    schema = StreamSchema.model_validate_json(sys.stdin.buffer.read())
    streams.reset(args.dataset, args.branch, schema=schema)
