package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.ScriptReply;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Typed calls of lease.lua, replicate_lease.lua and renew_session.lua. Requests to one node share a call. */
public final class LeaseRpc {
    /** How long a lease or a session lasts after its last renewal. */
    public static final long LEASE_DURATION_MILLIS = 2500;

    /** How long the owner of an overdue lease has to renew it, from the first request of another subscription after an outage. */
    private static final long NOTICE_PERIOD_MILLIS = 1000;

    private static final int REVOCABLE_LEASE_BYTES = 64;

    private static final int STATUS_GRANTED = 0;
    private static final int STATUS_FENCED = 1;
    private static final int STATUS_DENIED = 2;

    /**
     * A request to open or renew a session.
     *
     * @param sessionId a number of at least two digits, which lease.lua can tell from the ownership values 0 and 1
     * @param opening the session is new
     * @param revocableLeases the bound leases for which the head reports a revocation request
     */
    public record SessionRequest(long sessionId, boolean opening, List<LeaseId> revocableLeases) {}

    /**
     * The response to a {@link SessionRequest}.
     *
     * @param expiryMillis the session's expiry by the head's clock, or 0 if the session is refused
     * @param revocationRequests the revocable leases that another subscription has recently tried to acquire
     */
    public record SessionResponse(long expiryMillis, List<LeaseId> revocationRequests) {
        /** Returns whether the node has refused the session, which can then never be renewed. */
        public boolean isRefused() {
            return expiryMillis == 0;
        }
    }

    private final RedisKeys keys;
    private final RequestBatcher leaseBatcher;
    private final RequestBatcher replicationBatcher;
    private final RequestBatcher sessionBatcher;

    /** @param nodeClient runs the scripts */
    public LeaseRpc(NodeClient nodeClient) {
        this.keys = nodeClient.getKeys();
        this.leaseBatcher = new RequestBatcher(nodeClient, this::createLeaseCall);
        this.replicationBatcher = new RequestBatcher(nodeClient, LeaseRpc::createReplicationCall);
        this.sessionBatcher = new RequestBatcher(nodeClient, this::createSessionCall);
    }

    /**
     * Sends a request to a partition's head, which decides it. The decision is not durable until every follower stores the lease.
     *
     * @param head the first node of the segment's chain
     * @param segmentId the partition's active segment
     * @param request the request
     * @param sequence higher than that of the requester's earlier requests; the head denies a request that arrives out of order
     * @return the head's decision
     */
    public CompletableFuture<LeaseResponse> sendToHead(
            NodeState head, long segmentId, LeaseRequest request, long sequence) {
        return leaseBatcher.submit(
                head,
                request.encodedPosition().length,
                call -> addLeaseId(call, request.leaseId(), segmentId)
                        .addArgument(request.action().scriptArgument)
                        .addArgument(request.requester())
                        .addArgument(sequence)
                        .addArgument(request.token())
                        .addArgument(request.takeoverDelayMillis())
                        .addArgument(request.sessionId())
                        .addArgument(request.encodedPosition()),
                LeaseRpc::readLeaseResponse);
    }

    /**
     * Stores a lease on a node, unless the node has a newer one, and raises the partition's fence to {@code segmentId}.
     *
     * @param node a follower, or a node of a segment that is about to open
     * @param segmentId that segment
     * @param leaseId the partition and the group
     * @param lease the value to store
     * @return false if the node has fenced the segment
     */
    public CompletableFuture<Boolean> replicateLease(NodeState node, long segmentId, LeaseId leaseId, Lease lease) {
        return replicationBatcher.submit(
                node,
                lease.encoded().size(),
                call -> addLeaseId(call, leaseId, segmentId)
                        .addArgument(lease.encoded().toByteArray()),
                ScriptReply::readBoolean);
    }

    /**
     * Opens or renews a session at the head of its chain.
     *
     * @param head the first node of the chain
     * @param request the session and its revocable leases
     * @return the expiry that the head has chosen, and the revocation requests
     */
    public CompletableFuture<SessionResponse> renewSession(NodeState head, SessionRequest request) {
        List<LeaseId> revocableLeases = request.revocableLeases();
        return sessionBatcher.submit(
                head,
                REVOCABLE_LEASE_BYTES * revocableLeases.size(),
                call -> addSession(call, request, 0, revocableLeases),
                reply -> readSessionResponse(reply, revocableLeases));
    }

    /**
     * Repeats on a follower what {@link #renewSession} has done at the head.
     *
     * @param follower a later node of the chain
     * @param request the request that the head has accepted
     * @param expiryMillis the expiry that the head has chosen
     * @return false if the follower refuses the session
     */
    public CompletableFuture<Boolean> replicateSession(NodeState follower, SessionRequest request, long expiryMillis) {
        return sessionBatcher.submit(
                follower, call -> addSession(call, request, expiryMillis, List.of()), reply -> reply.readLong() != 0);
    }

    private ScriptCall createLeaseCall() {
        return new ScriptCall(Script.LEASE)
                .addKey(keys.getSessionsKey())
                .addArgument(LEASE_DURATION_MILLIS)
                .addArgument(NOTICE_PERIOD_MILLIS);
    }

    private static ScriptCall createReplicationCall() {
        return new ScriptCall(Script.REPLICATE_LEASE);
    }

    private ScriptCall createSessionCall() {
        return new ScriptCall(Script.RENEW_SESSION)
                .addKey(keys.getSessionsKey())
                .addArgument(LEASE_DURATION_MILLIS);
    }

    private ScriptCall addLeaseId(ScriptCall call, LeaseId leaseId, long segmentId) {
        return call.addKey(keys.getMetaKey(leaseId.partition()))
                .addKey(keys.getGroupsKey(leaseId.partition()))
                .addArgument(segmentId)
                .addArgument(leaseId.groupId());
    }

    private void addSession(ScriptCall call, SessionRequest request, long headExpiryMillis, List<LeaseId> leaseIds) {
        call.addArgument(request.sessionId())
                .addArgument(request.opening() ? 1 : 0)
                .addArgument(headExpiryMillis)
                .addArgument(leaseIds.size());
        for (LeaseId leaseId : leaseIds) {
            call.addKey(keys.getGroupsKey(leaseId.partition())).addArgument(leaseId.groupId());
        }
    }

    private static LeaseResponse readLeaseResponse(ScriptReply reply) {
        int status = Math.toIntExact(reply.readLong());
        boolean flag = reply.readBoolean();
        byte[] lease = reply.readBytes();
        return switch (status) {
            case STATUS_GRANTED -> new LeaseResponse.Granted(Lease.parse(lease), flag);
            case STATUS_FENCED -> new LeaseResponse.Fenced();
            case STATUS_DENIED -> new LeaseResponse.Denied(lease.length == 0 ? null : Lease.parse(lease), flag);
            default -> throw new IllegalStateException("lease.lua returned the unknown status " + status);
        };
    }

    private static SessionResponse readSessionResponse(ScriptReply reply, List<LeaseId> revocableLeases) {
        long expiryMillis = reply.readLong();
        List<LeaseId> revocationRequests = new ArrayList<>();
        for (LeaseId leaseId : revocableLeases) {
            if (reply.readBoolean()) {
                revocationRequests.add(leaseId);
            }
        }
        return new SessionResponse(expiryMillis, revocationRequests);
    }
}
