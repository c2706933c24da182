"""Selects the worker for the next batch, within each node's memory."""

from collections import OrderedDict, defaultdict

from orchestrator.execution.messages import BATCH_SECONDS
from orchestrator.execution.worker_slot import WorkerSlot


class Placement:
    """Tracks the slots that can accept a batch, so that selection does not scan busy slots."""

    def __init__(self) -> None:
        self._idle_slots = OrderedDict[WorkerSlot, None]()
        # A second batch is queued behind a short one, to hide the dispatcher's latency.
        self._prefetch_slots = OrderedDict[WorkerSlot, None]()
        self._reserved_mb: dict[str, dict[WorkerSlot, float]] = defaultdict(dict)  # by node id

    def update_slot(self, slot: WorkerSlot) -> None:
        """Index `slot` again after a change to its worker or its batches."""
        self._idle_slots.pop(slot, None)
        self._prefetch_slots.pop(slot, None)
        if slot.batches:
            self._reserved_mb[slot.node.id][slot] = slot.memory_mb
            if len(slot.batches) == 1 and slot.batches[0][1].estimated_seconds <= 2 * BATCH_SECONDS:
                self._prefetch_slots[slot] = None
        else:
            self._reserved_mb[slot.node.id].pop(slot, None)
            if slot.is_ready:
                self._idle_slots[slot] = None

    def select_slot(self, memory_mb: float) -> WorkerSlot | None:
        """Return a slot whose node has `memory_mb` free, or runs no other game."""
        for slots in self._idle_slots, self._prefetch_slots:
            for _ in range(len(slots)):
                slot = next(iter(slots))
                reservations = self._reserved_mb[slot.node.id]
                used_by_others_mb = sum(reservations.values()) - reservations.get(slot, 0)
                has_other_games = len(reservations) > (slot in reservations)
                if not has_other_games or used_by_others_mb + memory_mb <= slot.node.memory_mb:
                    return slot
                slots.move_to_end(slot)  # the next call starts at a slot that may have memory
        return None
