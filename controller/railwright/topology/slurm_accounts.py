"""Which Tenant each Slurm account belongs to."""

from collections import defaultdict
from collections.abc import Iterable

from railwright.api.errors import FieldError
from railwright.api.intent import FabricIntent
from railwright.api.reasons import Reason
from railwright.api.tenant import Tenant

_REMOVE_IT = "remove it from one of them"


class SlurmAccountIndex:
    def __init__(self, tenants: Iterable[Tenant]) -> None:
        self.errors: list[FieldError] = []
        self._tenants: dict[tuple[str, str], list[str]] = defaultdict(list)
        for tenant in tenants:
            for index, own in enumerate(tenant.spec.slurm):
                for position, account in enumerate(own.accounts):
                    if others := self._tenants[own.cluster, account]:
                        path = ("spec", "slurm", index, "accounts", position)
                        problem = f"account {account} already belongs to Tenant {others[0]}"
                        self.errors.append(
                            FieldError(tenant.ref, path, problem, _REMOVE_IT, Reason.ACCOUNT_TAKEN)
                        )
                    others.append(tenant.name)

    def error_in(self, intent: FabricIntent, tenant: Tenant | None) -> FieldError | None:
        """Returns why a Slurm job may not claim as the Tenant of its intent's namespace."""
        if not (tenant and (job := intent.spec.slurm)):
            return None
        tenants, path = (
            self._tenants.get((job.cluster, job.account), []),
            ("spec", "slurm", "account"),
        )
        if tenant.name not in tenants:
            problem = f"Tenant {tenant.name} has no account {job.account} on {job.cluster}"
            hint = "add it to the Tenant's slurm"
            return FieldError(intent.ref, path, problem, hint, Reason.UNKNOWN_ACCOUNT)
        if len(tenants) > 1:
            return FieldError(
                intent.ref, path, "two Tenants list it", _REMOVE_IT, Reason.ACCOUNT_TAKEN
            )
        return None
