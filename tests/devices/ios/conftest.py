from tests.rig.iphones import desk  # noqa: F401
