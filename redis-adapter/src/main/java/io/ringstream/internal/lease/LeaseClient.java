package io.ringstream.internal.lease;

import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.rpc.LeaseRequest;
import io.ringstream.internal.rpc.LeaseResponse;
import io.ringstream.internal.rpc.LeaseRpc.SessionRequest;
import io.ringstream.internal.rpc.LeaseRpc.SessionResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The lease protocol's access to the nodes. The head of a chain decides a request, which succeeds once every follower has it. */
public interface LeaseClient {

    /** Returns the nodes of the partition's active segment, head first, or an empty list if its stream was deleted. */
    List<NodeState> getChain(PartitionId partition);

    /** Returns whether the partition exists, its active segment is not known to be fenced, and no node of its chain is failing. */
    boolean isChainAvailable(PartitionId partition);

    /** Returns whether the partition exists, its active segment is not known to be fenced, and its head is usable. */
    boolean isHeadAvailable(PartitionId partition);

    /** Returns why the partition's chain is not available, for a message. */
    String describeOutage(PartitionId partition);

    /** Returns whether a node of the partition's chain has been failing for longer than {@code millis}. */
    boolean hasFailedForLongerThan(PartitionId partition, long millis);

    /**
     * Sends a request to the head, and replicates the resulting lease to each follower.
     *
     * @param request a request for a partition that exists
     * @return the head's response, or {@link LeaseResponse.Fenced} if any node has fenced the segment
     */
    CompletableFuture<LeaseResponse> send(LeaseRequest request);

    /**
     * Sends a request to the head alone, and ignores the outcome.
     *
     * @param request a request for a partition that exists
     */
    void sendToHead(LeaseRequest request);

    /**
     * Opens or renews a session at the head, and then at each follower.
     *
     * @param chain the session's nodes, head first
     * @param request the session and its revocable leases
     * @return the head's response, or a refusal if any node refuses the session
     */
    CompletableFuture<SessionResponse> renewSession(List<NodeState> chain, SessionRequest request);
}
