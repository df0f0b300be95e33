"""`workbench endpoints` manages where probes can go, and their keys."""

import getpass
import sys
from typing import Annotated

from workbench.cli import common
from workbench.cli.command_signature import Argument, CommandGroup, Option
from workbench.cli.safe_output import print_json, print_table, say
from workbench.core.endpoint import Endpoint
from workbench.core.errors import WorkbenchError
from workbench.core.tree import JsonObject
from workbench.probe.endpoints import EndpointDefinition, endpoints, find_endpoint, keys, remove_endpoint, save_endpoint

command = CommandGroup(help="List and add endpoints, and keep their keys in the system keyring.")
Name = Annotated[str, Argument(metavar="NAME")]


@command.subcommand("list")
def list_all(as_json: common.JsonOption = False) -> None:
    """Every endpoint, and where its key would come from."""
    listed = [_described(endpoint) for endpoint in endpoints().values()]
    if as_json:
        print_json({"endpoints": listed})
    else:
        rows = [
            (each["name"], each["base_url"] or "not set", each["key"] or "–", ", ".join(each["dialects"]))
            for each in listed
        ]
        print_table(("Name", "Base URL", "Key", "Dialects"), rows)


@command.subcommand()
def add(
    name: Name,
    base_url: Annotated[str, Option(metavar="URL", help="The preset's own, unless given.")] = "",
    like: Annotated[str, Option(metavar="PRESET", help="Takes its rules, dialects and way of signing in.")] = "",
    key_env: Annotated[str, Option(metavar="VARIABLE", help="An environment variable that holds its key.")] = "",
    region: Annotated[str, Option(help="For Bedrock and Vertex.")] = "",
    project: Annotated[str, Option(help="For Vertex.")] = "",
    allow_plain_http: Annotated[
        bool, Option("--allow-plain-http", help="Let its key travel unencrypted to another machine.")
    ] = False,
) -> None:
    """Add an endpoint of your own."""
    endpoint = save_endpoint(EndpointDefinition(name, like, base_url, key_env, region, project, allow_plain_http))
    say(f"Added {name}, at {endpoint.base_url}.")


@command.subcommand()
def remove(name: Name) -> None:
    """Remove an endpoint of your own, with its stored key."""
    remove_endpoint(name)
    say(f"Removed {name}.")


@command.subcommand()
def key(name: Name) -> None:
    """Store a key in the system keyring. It is typed unseen, or read from standard input."""
    endpoint = find_endpoint(name)
    keys.check_takes_key(endpoint)
    secret = getpass.getpass(f"Key for {endpoint.host}: ") if sys.stdin.isatty() else sys.stdin.read()
    try:
        keys.store_key(endpoint, secret)
    except keys.NoKeyring as trouble:
        variable = endpoint.key_env[0] if endpoint.key_env else "a variable named with --key-env"
        raise WorkbenchError(f"{trouble}, so the key was not stored: put it in {variable} instead") from None
    say(f"The key for {endpoint.host} is in the system keyring.")


@command.subcommand()
def forget(name: Name) -> None:
    """Delete an endpoint's key from the system keyring."""
    keys.forget_key(find_endpoint(name))
    say(f"No key for {name} is stored.")


def _described(endpoint: Endpoint) -> JsonObject:
    return {
        "name": endpoint.name,
        "provider": endpoint.provider,
        "base_url": "built in" if endpoint.simulated else endpoint.base_url or None,
        "dialects": list(endpoint.paths),
        "key": keys.key_status(endpoint).words,
    }
