package io.ringstream.membership.internal.healthcheck;

import io.ringstream.membership.internal.codec.FrameSender;
import io.ringstream.membership.internal.healthcheck.EndpointState.PendingProbeRequest;
import io.ringstream.membership.internal.healthcheck.ProbeRateLimiter.Priority;
import io.ringstream.membership.internal.timing.PauseDetector;
import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.EndpointHealth;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import io.ringstream.proto.Gossip.ProbeRequest;
import io.ringstream.proto.Gossip.ProbeResponse;
import io.ringstream.proto.Gossip.ProbeResponse.Outcome;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/**
 * A SWIM-style failure detector for endpoints, which do not run the protocol themselves. The input methods only record
 * events. {@link #advanceState} starts probes and changes health, and must be called after inputs and on every tick.
 *
 * <p>A down status from a peer takes effect only when a local probe has failed too. A successful local probe refutes it
 * for the whole cluster.
 */
public final class EndpointFailureDetector {
    /**
     * The detector's side effects, other than sending frames. An implementation must not call the detector
     * synchronously.
     */
    public interface Callbacks {
        void startProbe(ProbeAttempt attempt);

        void disseminateHealth(EndpointHealth endpointHealth);
    }

    private static final int MAX_IMMEDIATE_RETRIES = 2;

    private final String selfId;
    private final Timeouts timeouts;
    private final PauseDetector pauseDetector;
    private final Random random;
    private final FrameSender frameSender;
    private final Callbacks callbacks;
    private final IndirectProbeRound.Context context = new RoundContext();
    private final Map<String, EndpointState> endpoints = new TreeMap<>();
    private List<Identity> peers = List.of();
    private boolean isolated;
    /** Numbers both probes and indirect probe rounds. A value is never reused, even if an endpoint is watched again. */
    private long sequence;

    /** Creates a detector without endpoints or peers. */
    public EndpointFailureDetector(
            String selfId,
            Timeouts timeouts,
            PauseDetector pauseDetector,
            Random random,
            FrameSender frameSender,
            Callbacks callbacks) {
        this.selfId = selfId;
        this.timeouts = timeouts;
        this.pauseDetector = pauseDetector;
        this.random = random;
        this.frameSender = frameSender;
        this.callbacks = callbacks;
    }

    /** Sets the peers that share the probing. If {@code isIsolated}, this agent probes every endpoint itself. */
    public void setPeers(List<Identity> alivePeers, boolean isIsolated) {
        peers = alivePeers;
        isolated = isIsolated;
        endpoints.values().forEach(this::updateAssignment);
    }

    /** Replaces the watched endpoints, and requests a probe of each new one. */
    public void setWatchedEndpoints(Set<String> names, long now) {
        endpoints.keySet().retainAll(names);
        for (String name : names) {
            if (!endpoints.containsKey(name)) {
                EndpointState endpoint = new EndpointState(name, timeouts, now);
                updateAssignment(endpoint);
                // The first probe is slow, so it runs before a majority check depends on this endpoint.
                endpoint.rateLimiter.requestProbe(Priority.LOW);
                endpoints.put(name, endpoint);
            }
        }
    }

    /** Requests a probe of an endpoint after a failed request, unless it is down or not watched. */
    public void reportSuspect(String name, long now) {
        EndpointState endpoint = endpoints.get(name);
        if (endpoint != null && !endpoint.health.isDown()) {
            endpoint.startVerification(now);
            endpoint.rateLimiter.requestProbe(Priority.LOW);
        }
    }

    /** Applies an external decision about a watched endpoint's health. */
    public void adoptHealth(String name, boolean down, long now) {
        EndpointState endpoint = endpoints.get(name);
        if (endpoint != null) {
            if (!down || !endpoint.health.isDown()) {
                endpoint.history.discardResults();
            }
            endpoint.health.adoptHealth(down, now);
            endpoint.indirectRound = null;
        }
    }

    /** Records the result of a local probe, and sends it to the peers whose requests it answers. */
    public void onProbeResult(ProbeAttempt attempt, Outcome outcome, long now) {
        EndpointState endpoint = endpoints.get(attempt.endpoint());
        if (endpoint == null) {
            return;
        }
        endpoint.pendingRequests.entrySet().removeIf(entry -> {
            boolean answered = attempt.sequence() > entry.getValue().afterSequence();
            if (answered) {
                sendProbeResponse(
                        entry.getKey(), endpoint.name, entry.getValue().round(), outcome);
            }
            return answered;
        });
        if (!endpoint.history.recordResult(attempt, outcome, now)) {
            return;
        }
        if (outcome == Outcome.REACHED) {
            onProbeSuccess(endpoint, attempt, now);
        } else if (outcome == Outcome.FAILED && endpoint.history.getConsecutiveFailures() <= MAX_IMMEDIATE_RETRIES) {
            // A killed server resets its open connections, and only the next connection attempt is refused.
            if (endpoint.isMonitored(now) && !endpoint.health.isDown()) {
                endpoint.rateLimiter.requestProbe(Priority.HIGH);
            }
        }
    }

    /** Requests a local probe on behalf of the peer at {@code fromAddress}. */
    public void onProbeRequest(ProbeRequest request, String fromAddress, long now) {
        EndpointState endpoint = endpoints.get(request.getEndpoint());
        if (endpoint == null) {
            sendProbeResponse(fromAddress, request.getEndpoint(), request.getRound(), Outcome.FAILED);
            return;
        }
        endpoint.pendingRequests
                .values()
                .removeIf(pending -> now - pending.receivedAt() > timeouts.firstResponseTimeoutMillis());
        PendingProbeRequest previous = endpoint.pendingRequests.get(fromAddress);
        if (previous == null || previous.round() != request.getRound()) {
            endpoint.pendingRequests.put(fromAddress, new PendingProbeRequest(request.getRound(), sequence, now));
            sendProbeResponse(fromAddress, endpoint.name, request.getRound(), Outcome.PROBING);
        }
        endpoint.rateLimiter.requestProbe(Priority.HIGH);
    }

    /** Passes a peer's response to the endpoint's indirect probe round, if one is running. */
    public void onProbeResponse(ProbeResponse response, String fromAddress, long now) {
        EndpointState endpoint = endpoints.get(response.getEndpoint());
        if (endpoint != null && endpoint.indirectRound != null) {
            endpoint.indirectRound.onProbeResponse(fromAddress, response, now);
        }
    }

    /** Merges a peer's health status, and disseminates it if it is newer. */
    public void onEndpointHealth(EndpointHealth endpointHealth, long now) {
        EndpointState endpoint = endpoints.get(endpointHealth.getEndpoint());
        if (endpoint == null) {
            return;
        }
        boolean wasDown = endpoint.health.isDown();
        if (endpoint.health.mergeRemote(endpointHealth, now)) {
            callbacks.disseminateHealth(endpointHealth);
            if (endpoint.health.hasUnconfirmedDown()) {
                endpoint.startVerification(now);
                endpoint.rateLimiter.requestProbe(Priority.HIGH);
            } else if (wasDown && !endpoint.health.isDown()) {
                endpoint.history.discardResults();
            }
        }
    }

    /** Starts the probes that are due, and evaluates the health of every endpoint. */
    public void advanceState(long now) {
        // Starting a probe resets a stale history, so it precedes the evaluation. The evaluation can request more
        // probes.
        startProbes(now);
        endpoints.values().forEach(endpoint -> evaluateHealth(endpoint, now));
        startProbes(now);
    }

    /** Returns true if a probe or a decision is due before the next regular tick. */
    public boolean needsFastTick(long now) {
        for (EndpointState endpoint : endpoints.values()) {
            if (endpoint.rateLimiter.canProbeEarly(now)
                    || (endpoint.indirectRound != null && endpoint.indirectRound.needsFastTick(now))) {
                return true;
            }
        }
        return false;
    }

    /** Returns true if an indirect probe round is running or may start before the next probe interval. */
    public boolean hasPendingWork(long now) {
        for (EndpointState endpoint : endpoints.values()) {
            if (endpoint.indirectRound != null || endpoint.isProbeOverdue(now)) {
                return true;
            }
        }
        return false;
    }

    /** Returns true if only routine probes are due. */
    public boolean isIdle(long now) {
        for (EndpointState endpoint : endpoints.values()) {
            if (endpoint.rateLimiter.hasRequest() || (endpoint.isMonitored(now) && !endpoint.isSteady(now))) {
                return false;
            }
        }
        return true;
    }

    /** Passes each watched endpoint's name and status to {@code consumer}, in name order. */
    public void forEachStatus(BiConsumer<String, EndpointStatus> consumer) {
        endpoints.forEach((name, endpoint) -> consumer.accept(name, endpoint.getStatus()));
    }

    /** Returns the versioned health of the endpoints whose health has ever changed. */
    public List<EndpointHealth> getEndpointHealths() {
        return endpoints.values().stream()
                .filter(endpoint -> endpoint.health.hasEverChanged())
                .map(endpoint -> endpoint.health.toMessage())
                .toList();
    }

    private void updateAssignment(EndpointState endpoint) {
        endpoint.isAssignedProber = isolated || ProberSelector.isProber(selfId, peers, endpoint.name);
    }

    private void onProbeSuccess(EndpointState endpoint, ProbeAttempt attempt, long now) {
        endpoint.indirectRound = null;
        long healthyMillis = endpoint.history.getHealthyMillis(now);
        boolean refutes = endpoint.completeVerification(attempt)
                && endpoint.health.hasUnconfirmedDown()
                && healthyMillis >= endpoint.health.getRefutationMillis();
        boolean recovered = endpoint.health.isDown() && healthyMillis >= endpoint.health.getHoldDownMillis();
        if (refutes || recovered) {
            setDownAndDisseminate(endpoint, false, now);
        }
    }

    private void startProbes(long now) {
        boolean checkingMajority = false;
        for (EndpointState endpoint : endpoints.values()) {
            checkingMajority |= endpoint.indirectRound != null && endpoint.indirectRound.isCheckingMajority();
        }
        for (EndpointState endpoint : endpoints.values()) {
            boolean routine = !checkingMajority && endpoint.isSteady(now);
            if (endpoint.rateLimiter.tryAcquire(checkingMajority || endpoint.isMonitored(now), routine, now)) {
                ProbeAttempt attempt = new ProbeAttempt(endpoint.name, ++sequence, now, routine);
                endpoint.history.recordStart(attempt);
                callbacks.startProbe(attempt);
            }
        }
    }

    private void evaluateHealth(EndpointState endpoint, long now) {
        if (endpoint.health.isDown() || !endpoint.isMonitored(now) || !endpoint.history.isFailing(now)) {
            endpoint.indirectRound = null;
            return;
        }
        if (endpoint.health.hasUnconfirmedDown() && confirmsRemoteDown(endpoint, now)) {
            endpoint.health.setDown(true, now);
            endpoint.indirectRound = null;
            return;
        }
        if (endpoint.indirectRound == null) {
            endpoint.indirectRound =
                    new IndirectProbeRound(endpoint.name, endpoint.history, timeouts, pauseDetector, context);
            // The round must complete even if a membership change assigns the endpoint to other probers.
            endpoint.startVerification(now);
        }
        if (endpoint.indirectRound.advanceAndCheckDown(now)) {
            setDownAndDisseminate(endpoint, true, now);
        }
    }

    private boolean confirmsRemoteDown(EndpointState endpoint, long now) {
        if (endpoint.indirectRound != null && endpoint.indirectRound.isReachableByPeer(now)) {
            return false;
        }
        return endpoint.history.hasRecentRefusal(now)
                || !(pauseDetector.isDegraded(now) || endpoint.history.isAwaitingFirstResponse(now));
    }

    private void setDownAndDisseminate(EndpointState endpoint, boolean down, long now) {
        endpoint.health.setDown(down, now);
        endpoint.indirectRound = null;
        callbacks.disseminateHealth(endpoint.health.toMessage());
    }

    private void sendProbeResponse(String address, String endpoint, long round, Outcome outcome) {
        ProbeResponse.Builder response =
                ProbeResponse.newBuilder().setEndpoint(endpoint).setRound(round).setOutcome(outcome);
        frameSender.send(address, Frame.newBuilder().setProbeResponse(response).build());
    }

    private final class RoundContext implements IndirectProbeRound.Context {
        @Override
        public List<String> selectRandomPeers(int maxCount) {
            List<Identity> candidates = new ArrayList<>(peers);
            Collections.shuffle(candidates, random);
            return candidates.stream().limit(maxCount).map(Identity::getAddress).toList();
        }

        @Override
        public long allocateRoundId() {
            return ++sequence;
        }

        @Override
        public void sendProbeRequest(String peerAddress, String endpoint, long round) {
            ProbeRequest.Builder request =
                    ProbeRequest.newBuilder().setEndpoint(endpoint).setRound(round);
            frameSender.send(
                    peerAddress, Frame.newBuilder().setProbeRequest(request).build());
        }

        @Override
        public void probeOtherEndpoints(String suspectEndpoint) {
            endpoints.forEach((name, endpoint) -> {
                if (!name.equals(suspectEndpoint)) {
                    endpoint.rateLimiter.requestProbe(Priority.HIGH);
                }
            });
        }

        @Override
        public boolean hasReachedMajoritySince(long timeMillis) {
            long reachableCount = endpoints.values().stream()
                    .filter(endpoint ->
                            endpoint.indirectRound == null && endpoint.history.hasSucceededSince(timeMillis))
                    .count();
            return 2 * reachableCount > endpoints.size();
        }
    }
}
