package io.ringstream.internal.lease;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.rpc.LeaseId;
import io.ringstream.internal.rpc.LeaseRequest;
import io.ringstream.internal.rpc.LeaseResponse;
import io.ringstream.internal.rpc.LeaseResponse.Denied;
import io.ringstream.internal.rpc.LeaseResponse.Fenced;
import io.ringstream.internal.rpc.LeaseResponse.Granted;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Sends the acquisition requests of one {@link PartitionLease}, and keeps the times that the {@link TakeoverPolicy} needs. */
final class LeaseAcquirer {
    private final LeaseId id;
    private final String ownerId;
    private final EventLoop loop;
    private final LeaseClient client;
    private final ExpiredLeaseScanner scanner;
    private final long joinMillis;

    private long lastChangeMillis;
    private long lastOutageMillis = Long.MIN_VALUE / 2;

    /** Why no request since {@code problemStartMillis} has had a response, or null once one has. */
    private @Nullable String problem;

    private long problemStartMillis;

    LeaseAcquirer(LeaseId id, String ownerId, EventLoop loop, LeaseClient client, ExpiredLeaseScanner scanner) {
        this.id = id;
        this.ownerId = ownerId;
        this.loop = loop;
        this.client = client;
        this.scanner = scanner;
        this.joinMillis = loop.nowMillis();
        this.lastChangeMillis = joinMillis;
    }

    /** Call it when the assignment has changed or an ownership has ended. Requests are more frequent for a while afterwards. */
    void recordChange() {
        lastChangeMillis = loop.nowMillis();
    }

    /** Call it once on every tick on which the lease has no worker. */
    boolean isRequestDue(long tick, boolean assigned) {
        long nowMillis = loop.nowMillis();
        return switch (TakeoverPolicy.decide(tick, assigned, nowMillis - lastChangeMillis, nowMillis - joinMillis)) {
            case WAIT -> false;
            case ACQUIRE -> true;
            case SCAN -> scanner.selectNextCandidate(tick);
        };
    }

    /** Returns whether a request can be sent, and records an outage if not. */
    boolean checkChainAvailable() {
        boolean available = client.isChainAvailable(id.partition());
        if (!available) {
            lastOutageMillis = loop.nowMillis();
        }
        return available;
    }

    CompletableFuture<LeaseResponse> sendRequest(boolean assigned) {
        if (problem == null) {
            problem = "the request has not ended";
            problemStartMillis = loop.nowMillis();
        }
        var request = LeaseRequest.forAcquisition(
                id,
                ownerId,
                TakeoverPolicy.getTakeoverDelayMillis(assigned),
                TakeoverPolicy.restartsNoticePeriod(
                        loop.nowMillis() - joinMillis, loop.nowMillis() - lastOutageMillis));
        return Futures.invokeSafely(() -> client.send(request)).thenApply(response -> {
            problem = null;
            if (!assigned && showsNoLiveOwner(response)) {
                scanner.onExpiredLeaseFound();
            }
            return response;
        });
    }

    void recordFailure(RingstreamException failure) {
        problem = failure.getMessage();
        lastOutageMillis = loop.nowMillis();
    }

    /** Returns why no request has had a response for {@code timeoutMillis}, or null. */
    @Nullable
    String getProblem(long timeoutMillis) {
        return loop.nowMillis() - problemStartMillis >= timeoutMillis ? problem : null;
    }

    private static boolean showsNoLiveOwner(LeaseResponse response) {
        return switch (response) {
            case Granted _ -> true;
            case Denied denied -> denied.expired();
            case Fenced _ -> false;
        };
    }
}
