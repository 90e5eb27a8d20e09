package io.ringstream.internal.consume;

import io.ringstream.internal.admin.GroupAdmin;
import io.ringstream.internal.concurrent.CoalescingTask;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.dispatch.DeadLetterQueue;
import io.ringstream.internal.dispatch.PartitionDispatchConfig;
import io.ringstream.internal.lease.GroupAssignment;
import io.ringstream.internal.lease.LeaseListener;
import io.ringstream.internal.lease.LeaseManager;
import io.ringstream.internal.lease.LeaseOwner;
import io.ringstream.internal.lease.PartitionLease;
import io.ringstream.internal.lease.PartitionWorker;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.record.EntryFormat;
import io.ringstream.internal.rpc.Lease;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a subscription in its two groups while they exist: the one that it names, which it creates if necessary, and the redrive
 * group of that group's dead-letter stream.
 */
final class GroupJoiner {
    private static final long CREATE_RETRY_MILLIS = 250;

    private final SubscriptionConfig config;
    private final LeaseOwner owner;
    private final ClusterStateStore stateStore;
    private final GroupAdmin groupAdmin;
    private final LeaseManager leaseManager;
    private final PartitionConsumerFactory consumerFactory;
    private final Consumer<PartitionId> assignmentListener;
    private final CoalescingTask createGroupTask;
    private final List<JoinedGroup> groups = new ArrayList<>();

    /** Not null once {@link #leaveGroups} has been called. */
    private @Nullable CompletableFuture<Void> leaveFuture;

    private @Nullable String joinProblem;

    /** @param assignmentListener runs when a partition has been assigned to the subscription */
    GroupJoiner(
            EventLoop loop,
            SubscriptionConfig config,
            LeaseOwner owner,
            ClusterStateStore stateStore,
            GroupAdmin groupAdmin,
            LeaseManager leaseManager,
            PartitionConsumerFactory consumerFactory,
            Consumer<PartitionId> assignmentListener) {
        this.config = config;
        this.owner = owner;
        this.stateStore = stateStore;
        this.groupAdmin = groupAdmin;
        this.leaseManager = leaseManager;
        this.consumerFactory = consumerFactory;
        this.assignmentListener = assignmentListener;
        this.createGroupTask = new CoalescingTask(loop, this::createGroup);
    }

    /** Returns the leases of both groups, each group's in partition order. */
    Stream<PartitionLease> streamLeases() {
        return groups.stream().flatMap(group -> group.assignment.getLeases().stream());
    }

    /** Returns why the named group cannot be created, or null. */
    @Nullable
    String getJoinProblem() {
        return joinProblem;
    }

    /** Returns whether the named group has been deleted while its stream still exists. */
    boolean isGroupDeleted() {
        return groups.stream()
                .anyMatch(group -> !group.redrive
                        && group.assignment.isDeleted()
                        && group.assignment.hasStream(stateStore.getState()));
    }

    /** Reads the joined groups from the current state, and abandons the leases of one that has been deleted. */
    void refreshGroups() {
        groups.forEach(group -> group.assignment.onStateChange(stateStore.getState()));
    }

    /** Joins each group that exists and is not joined. */
    void joinGroups() {
        groups.removeIf(group -> group.assignment.isDeleted() && group.assignment.isUnowned());
        joinGroup(config.stream(), config.group(), false);
        joinGroup(DeadLetterQueue.getStreamName(config.stream(), config.group()), DeadLetterQueue.REDRIVE_GROUP, true);
    }

    void assignPartitions(List<String> memberIds) {
        groups.forEach(group -> group.assignment.assignPartitions(memberIds));
    }

    /** Releases every lease. The result completes once none is owned or being acquired. */
    CompletableFuture<Void> leaveGroups() {
        var future = new CompletableFuture<Void>();
        leaveFuture = future;
        groups.forEach(group -> group.assignment.closeLeases());
        completeLeaveIfUnowned();
        return future;
    }

    /** Leaves the remaining leases to expire. Their sessions would otherwise renew them for as long as the client runs. */
    void abandonLeases() {
        groups.forEach(group -> group.assignment.abandonLeases("its subscription has closed"));
    }

    private void joinGroup(String streamName, String groupName, boolean redrive) {
        StreamState stream = stateStore.getState().streams().get(streamName);
        if (stream == null
                || groups.stream().anyMatch(group -> group.redrive == redrive && !group.assignment.isDeleted())) {
            return;
        }
        GroupState group = stream.groups().get(groupName);
        if (group != null) {
            joinProblem = null;
            groups.add(new JoinedGroup(stream, group, redrive));
        } else if (!redrive) {
            createGroupTask.scheduleWithin(0);
        }
    }

    private CompletableFuture<Void> createGroup() {
        if (leaveFuture != null || !stateStore.getState().streams().containsKey(config.stream())) {
            // A stream that has been deleted meanwhile is waited for, like one that does not exist yet.
            joinProblem = null;
            return Futures.completedVoid();
        }
        CompletableFuture<Void> created = groupAdmin.createGroup(config.stream(), config.group(), config.start());
        Futures.addCallbacks(created, _ -> joinProblem = null, failure -> {
            joinProblem = "the group cannot be created: " + failure.getMessage();
            createGroupTask.scheduleWithin(CREATE_RETRY_MILLIS);
        });
        return created;
    }

    private void completeLeaveIfUnowned() {
        if (leaveFuture != null && groups.stream().allMatch(group -> group.assignment.isUnowned())) {
            leaveFuture.complete(null);
        }
    }

    private final class JoinedGroup implements LeaseListener {
        private final boolean redrive;
        private final EntryFormat format;
        private final GroupAssignment assignment;

        JoinedGroup(StreamState stream, GroupState group, boolean redrive) {
            this.redrive = redrive;
            this.format = EntryFormat.of(stream.options());
            this.assignment = leaseManager.joinGroup(stream.listPartitionIds(), group, owner, this);
        }

        @Override
        public void onAssigned(PartitionId partition) {
            assignmentListener.accept(partition);
        }

        @Override
        public PartitionWorker createWorker(PartitionLease lease, Lease acquired) {
            GroupState group = assignment.getGroup();
            if (acquired.progress().generation() > group.generation()) {
                // The position is used without waiting for its reset to appear in the state, since every node may have
                // lost that.
                stateStore.scheduleRefresh();
            }
            int partition = lease.getPartition().index();
            var dispatchConfig = new PartitionDispatchConfig(
                    partition,
                    acquired.token(),
                    group.resolveCommittedPosition(partition, acquired.progress()),
                    format,
                    redrive,
                    acquired.crashCount());
            return consumerFactory.createConsumer(lease, dispatchConfig, assignment::getGroup);
        }

        @Override
        public void onUnowned() {
            completeLeaveIfUnowned();
        }
    }
}
