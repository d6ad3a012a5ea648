from railwright.cli.shared.command import Command


class CrdsCommand(Command):
    """Print the CustomResourceDefinitions, for kubectl apply --server-side."""

    async def run(self) -> bool:
        from railwright.api.crds import crds_yaml

        print(crds_yaml(), end="")
        return True
