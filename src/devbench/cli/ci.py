import typer

app = typer.Typer(help="The steps of the GitHub Action; not for use by hand.", no_args_is_help=True)


@app.command()
def prepare() -> None:
    """Check the inputs, store the build, and fetch the baseline."""
    from devbench.action.prepare import prepare

    prepare()


@app.command()
def measure() -> None:
    """Measure the suite."""
    from devbench.action.steps import measure
    from devbench.cli.screen import Lines

    measure(Lines())


@app.command()
def restore() -> None:
    """Put back the phones of a run that was killed."""
    from devbench.action.steps import restore

    restore()


@app.command()
def report() -> None:
    """Write the summary, the comment and the outputs."""
    from devbench.action.report import report

    report()


@app.command()
def gate() -> None:
    """Pass or fail the job."""
    from devbench.action.steps import gate

    raise typer.Exit(gate())
