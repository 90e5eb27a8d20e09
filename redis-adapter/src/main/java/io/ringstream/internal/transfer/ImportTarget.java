package io.ringstream.internal.transfer;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.StreamOptions;
import io.ringstream.internal.admin.GroupAdmin;
import io.ringstream.internal.client.Client;
import io.ringstream.internal.consensus.ClusterStateStore;
import io.ringstream.internal.fetch.EndOffsetFetcher;
import io.ringstream.internal.lease.ImportLease;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.GroupState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.metadata.StreamState;
import io.ringstream.internal.metadata.StreamTransitions;
import io.ringstream.internal.produce.ProducerManager;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The stream that an import writes to. Each method blocks until its operation on the event loop has completed. */
final class ImportTarget {
    private final Client client;
    private final ClusterStateStore stateStore;
    private final EndOffsetFetcher endOffsetFetcher;
    private final GroupAdmin groupAdmin;
    private final Function<PartitionId, ImportLease> leaseFactory;
    private final ProducerManager producerManager;
    private final String streamName;

    ImportTarget(
            Client client,
            ClusterStateStore stateStore,
            EndOffsetFetcher endOffsetFetcher,
            GroupAdmin groupAdmin,
            Function<PartitionId, ImportLease> leaseFactory,
            ProducerManager producerManager,
            String streamName) {
        this.client = client;
        this.stateStore = stateStore;
        this.endOffsetFetcher = endOffsetFetcher;
        this.groupAdmin = groupAdmin;
        this.leaseFactory = leaseFactory;
        this.producerManager = producerManager;
        this.streamName = streamName;
    }

    String getStreamName() {
        return streamName;
    }

    /** Null if the stream does not exist. */
    @Nullable
    StreamState fetchStream() {
        return client.callOnLoop(stateStore::refresh).streams().get(streamName);
    }

    StreamState createStreamIfAbsent() {
        return updateState(current -> StreamTransitions.createStream(current, streamName, StreamOptions.defaults()))
                .requireStream(streamName);
    }

    ImportLease createLease(StreamState stream) {
        return client.callOnLoop(() -> completedFuture(leaseFactory.apply(stream.getPartitionId(0))));
    }

    /**
     * Acquires {@code lease}. If the last run did not release it, that run may have left a batch on a head only, where no
     * reader sees it yet. The active segments are then sealed, which either commits or discards that batch.
     */
    void acquireLease(ImportLease lease, StreamState stream) {
        if (client.callOnLoop(lease::acquire)) {
            updateState(current -> StreamTransitions.updateStream(
                    current, stream, latest -> latest.mapPartitions((_, partition) -> partition.startSealing())));
        }
    }

    void renewLease(ImportLease lease) {
        client.callOnLoop(lease::renew);
    }

    /** Stops renewing {@code lease}. Without {@code release} it expires, which tells the next run that records are in doubt. */
    void closeLease(ImportLease lease, boolean release) {
        try {
            client.callOnLoop(() -> lease.close(release));
        } catch (RingstreamException _) {
            // The thread was interrupted or the client is closed, so the lease is left to expire.
        }
    }

    TargetSnapshot takeSnapshot() {
        return new TargetSnapshot(client, client.callOnLoop(() -> endOffsetFetcher.fetchStreamOffsets(streamName)));
    }

    OrderedPublisher createPublisher(TargetSnapshot snapshot) {
        return new OrderedPublisher(client, producerManager.getStreamProducer(streamName), snapshot);
    }

    /** Creates the group {@code groupName} at {@code positions}, or resets it to them if {@code snapshot} has it. */
    void setGroupPositions(TargetSnapshot snapshot, String groupName, List<CommittedPosition> positions) {
        GroupState group = snapshot.getStream().groups().get(groupName);
        client.callOnLoop(() -> group == null
                ? groupAdmin.createGroupAt(snapshot.getStream(), groupName, positions)
                : groupAdmin.startNewGeneration(snapshot.offsets(), group, positions));
    }

    private ClusterState updateState(UnaryOperator<ClusterState> transition) {
        return client.callOnLoop(() -> stateStore.refreshAndUpdate(transition));
    }
}
