"""`relay completion`."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a script that completes commands, options and workstream names.

    \b
    Examples:
      relay completion bash > ~/.local/share/bash-completion/completions/relay
      relay completion zsh > ~/.relay.zsh       then, in ~/.zshrc after compinit: source ~/.relay.zsh
      relay completion fish > ~/.config/fish/completions/relay.fish
    """
    script = get_completion_class(shell)
    assert script is not None
    source = script(context.find_root().command, {}, "relay", "_RELAY_COMPLETE").source()
    # Click's fish script would cut descriptions and file names at their first comma.
    click.echo(source.replace('string split ","', 'string split --max 1 ","'))
