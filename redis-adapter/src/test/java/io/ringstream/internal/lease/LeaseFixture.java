package io.ringstream.internal.lease;

import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedLoop;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** One subscription's leases on a {@link FakeLeaseClient}, in simulated time. No partition is assigned at first. */
final class LeaseFixture implements LeaseListener {
    static final String OWNER_ID = "agent/1";
    static final int GROUP_ID = 3;

    private final EventScheduler scheduler = new EventScheduler(1, null);
    final SimulatedLoop loop = new SimulatedLoop(scheduler);
    final FakeLeaseClient client = new FakeLeaseClient(loop);
    final LeaseManager manager = new LeaseManager(loop, client, 256);
    final GroupAssignment assignment;

    private final Map<PartitionLease, FakeWorker> workers = new HashMap<>();
    private long tick;

    LeaseFixture(int partitionCount) {
        assignment = manager.joinGroup(
                IntStream.range(0, partitionCount)
                        .mapToObj(index -> new PartitionId("orders", 1, index))
                        .toList(),
                new GroupState(GROUP_ID, "billing", 0, List.of(), Position.END),
                new LeaseOwner(OWNER_ID, "group 'billing'"),
                this);
        loop.schedulePeriodically(LeaseTiming.TICK_MILLIS, () -> {
            tick++;
            assignment.getLeases().forEach(lease -> lease.onTick(tick));
        });
    }

    PartitionLease getLease(int partition) {
        return assignment.getLeases().get(partition);
    }

    /** Returns the partition's most recent worker. */
    FakeWorker getWorker(int partition) {
        return workers.get(getLease(partition));
    }

    /** Returns once every lease is owned and bound to its session. */
    void acquireAll() {
        assignment.assignPartitions(List.of(OWNER_ID));
        advanceTime(100);
    }

    void advanceTime(long millis) {
        scheduler.runFor(millis);
    }

    @Override
    public void onAssigned(PartitionId partition) {}

    @Override
    public PartitionWorker createWorker(PartitionLease lease, Lease acquired) {
        var worker = new FakeWorker();
        worker.inCrashDetectionWindow = acquired.crashCount() > 0;
        workers.put(lease, worker);
        return worker;
    }

    @Override
    public void onUnowned() {}
}
