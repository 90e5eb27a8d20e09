package io.ringstream.internal.lease;

import com.google.protobuf.ByteString;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.metadata.CommittedPosition;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.PartitionId;
import io.ringstream.internal.rpc.Lease;
import io.ringstream.internal.rpc.LeaseId;
import io.ringstream.internal.rpc.LeaseRequest;
import io.ringstream.internal.rpc.LeaseResponse;
import io.ringstream.internal.rpc.LeaseResponse.Granted;
import io.ringstream.internal.rpc.LeaseRpc.SessionRequest;
import io.ringstream.internal.rpc.LeaseRpc.SessionResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Records every request, and responds after a round trip. By default it grants each request and renews each session. */
final class FakeLeaseClient implements LeaseClient {
    static final long TOKEN = 7;
    static final List<NodeState> CHAIN = List.of(createNode(1), createNode(2));
    static final List<NodeState> OTHER_CHAIN = List.of(createNode(2), createNode(3));

    final List<LeaseRequest> requests = new ArrayList<>();
    final List<LeaseRequest> headOnlyRequests = new ArrayList<>();
    final List<SessionRequest> sessionRequests = new ArrayList<>();
    final Map<PartitionId, List<NodeState>> movedChains = new HashMap<>();
    final Set<Long> refusedSessionIds = new HashSet<>();
    final Set<LeaseId> revocationRequests = new HashSet<>();

    Function<LeaseRequest, LeaseResponse> responder = this::grantRequest;
    long roundTripMillis = 1;
    int crashCount;
    boolean followerAvailable = true;

    private final EventLoop loop;

    FakeLeaseClient(EventLoop loop) {
        this.loop = loop;
    }

    LeaseResponse grantRequest(LeaseRequest request) {
        crashCount = request.action() == LeaseRequest.Action.COMMIT ? 0 : crashCount;
        var lease = new Lease(
                1, 1, TOKEN, true, 0, crashCount, request.requester(), CommittedPosition.NONE, ByteString.EMPTY);
        return new Granted(lease, revocationRequests.contains(request.leaseId()));
    }

    List<LeaseRequest.Action> listActions() {
        return requests.stream().map(LeaseRequest::action).toList();
    }

    /** Returns the sessions that have been requested, in the order of their first request. */
    List<Long> listSessionIds() {
        return sessionRequests.stream()
                .map(SessionRequest::sessionId)
                .distinct()
                .toList();
    }

    void clearRequests() {
        requests.clear();
        sessionRequests.clear();
    }

    @Override
    public List<NodeState> getChain(PartitionId partition) {
        return movedChains.getOrDefault(partition, CHAIN);
    }

    @Override
    public boolean isChainAvailable(PartitionId partition) {
        return followerAvailable;
    }

    @Override
    public boolean isHeadAvailable(PartitionId partition) {
        return true;
    }

    @Override
    public String describeOutage(PartitionId partition) {
        return "the follower is down";
    }

    @Override
    public boolean hasFailedForLongerThan(PartitionId partition, long millis) {
        return !followerAvailable;
    }

    @Override
    public CompletableFuture<LeaseResponse> send(LeaseRequest request) {
        requests.add(request);
        return loop.sleep(roundTripMillis).thenApply(_ -> responder.apply(request));
    }

    @Override
    public void sendToHead(LeaseRequest request) {
        headOnlyRequests.add(request);
    }

    @Override
    public CompletableFuture<SessionResponse> renewSession(List<NodeState> chain, SessionRequest request) {
        sessionRequests.add(request);
        return loop.sleep(1)
                .thenApply(_ -> new SessionResponse(
                        refusedSessionIds.contains(request.sessionId()) ? 0 : 1,
                        request.revocableLeases().stream()
                                .filter(revocationRequests::contains)
                                .toList()));
    }

    private static NodeState createNode(int id) {
        return new NodeState(id, "node" + id + ":6379", "1:run", true, false, 1, "");
    }
}
