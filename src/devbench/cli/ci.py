import typer

app = typer.Typer(help="The steps of the GitHub Action; not for use by hand.", no_args_is_help=True)


@app.command()
def prepare() -> None:
    """Check the inputs and the checkout."""
    from devbench.action.prepare import prepare

    prepare()


@app.command()
def build() -> None:
    """Build head."""
    from devbench.action.building import build_head

    build_head()


@app.command()
def search() -> None:
    """Store the build, and fetch base's artifact or its checkout."""
    from devbench.action.search import search

    search()


@app.command()
def build_base() -> None:
    """Build base's checkout."""
    from devbench.action.building import build_base

    build_base()


@app.command()
def fall_back() -> None:
    """Fetch an older baseline, for a base that does not build."""
    from devbench.action.search import fall_back

    fall_back()


@app.command()
def measure() -> None:
    """Measure the suite."""
    from devbench.action.steps import measure
    from devbench.cli.progress import watching

    with watching(as_log=True) as observer:
        measure(observer)


@app.command()
def restore() -> None:
    """Put back the phones of a run that was killed."""
    from devbench.action.steps import restore

    restore()


@app.command()
def judge() -> None:
    """Gather the results, read the labels, and write the pages."""
    from devbench.action.report import judge

    judge()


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
