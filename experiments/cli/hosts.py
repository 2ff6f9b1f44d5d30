"""Join the processes of one run, on one host or many."""

import dataclasses

from topic_core import InputError, check_settings, setting

_LONGEST_WRITE_SECONDS = 24 * 3600  # the others wait while the first process writes the results


@dataclasses.dataclass(frozen=True)
class Hosts:
    """Run the same command in every process, each with its own `process_id`."""

    coordinator: str = setting(
        "", "HOST:PORT on which process 0 listens, or 'auto' under Slurm, MPI or on a TPU pod."
    )
    num_processes: int = setting(1, "Processes in the run.", minimum=1)
    process_id: int = setting(0, "This process's number, from 0.", minimum=0)

    def __post_init__(self) -> None:
        check_settings(self)
        if self.process_id >= self.num_processes:
            raise InputError("--process_id counts from 0, so it must be below --num_processes.")
        has_port = self.coordinator.rpartition(":")[2].isdecimal() and ":" in self.coordinator
        if has_port != (self.num_processes > 1) or not (
            has_port or self.coordinator in ("", "auto")
        ):
            raise InputError(
                "Give --coordinator=HOST:PORT with --num_processes and --process_id, or "
                "--coordinator=auto alone."
            )

    def join(self) -> bool:
        """Wait for the other processes, if any. Return whether this is the one that writes."""
        if not self.coordinator:
            return True
        import jax
        import numpy as np

        from topic_core.arrays.devices import from_first_process

        given: dict = {
            "coordinator_address": self.coordinator,
            "coordinator_bind_address": self.coordinator,  # and not every interface
            "num_processes": self.num_processes,
            "process_id": self.process_id,
        }
        try:
            jax.distributed.initialize(
                **({} if self.coordinator == "auto" else given),
                shutdown_timeout_seconds=_LONGEST_WRITE_SECONDS,
            )
        except ValueError as error:
            raise InputError(
                f"Found no cluster ({error}). Give --coordinator=HOST:PORT."
            ) from error
        # The first exchange waits only 30 s for a process, so it must come before the long work.
        from_first_process(np.bool_(True))
        return jax.process_index() == 0
