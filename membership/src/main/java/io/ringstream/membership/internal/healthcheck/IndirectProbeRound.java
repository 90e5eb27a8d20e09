package io.ringstream.membership.internal.healthcheck;

import io.ringstream.membership.internal.timing.PauseDetector;
import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.ProbeResponse;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Indirect probing of an endpoint that this agent cannot reach. The endpoint is declared down only if no peer reaches
 * it either, this agent reaches a majority of all endpoints, and this agent has not paused. The wait for peers has a
 * timeout, so an agent without gossip connectivity can still decide.
 */
final class IndirectProbeRound {
    /** The operations that a round needs from the {@link EndpointFailureDetector}. */
    interface Context {
        /** Returns the addresses of up to {@code maxCount} random peers. */
        List<String> selectRandomPeers(int maxCount);

        long allocateRoundId();

        void sendProbeRequest(String peerAddress, String endpoint, long round);

        /** Requests an immediate probe of every endpoint except {@code endpoint}, for the majority check. */
        void probeOtherEndpoints(String endpoint);

        boolean hasReachedMajoritySince(long timeMillis);
    }

    /** The number of peers that get a request in each probe interval, which ends most false suspicions cheaply. */
    private static final int PERIODIC_FANOUT = 4;

    /**
     * The number of peers that get a request before the endpoint is declared down, after which each would probe it
     * anyway.
     */
    private static final int CONFIRMATION_FANOUT = 128;

    private final String endpoint;
    private final ProbeHistory history;
    private final Timeouts timeouts;
    private final PauseDetector pauseDetector;
    private final Context context;
    private final long firstRound;
    private final Set<String> pendingPeers = new HashSet<>();
    private final Set<String> probingPeers = new HashSet<>();
    private long round;
    private long lastRequestAt = Timeouts.NEVER;
    private long refusalRequestAt = Timeouts.NEVER;
    private boolean refusalConfirmed;
    private List<String> lastSuccessfulPeer = List.of();
    private long lastPeerSuccessAt = Timeouts.NEVER;
    private long majorityCheckStartedAt = Timeouts.NEVER;
    private long confirmationRequestAt = Timeouts.NEVER;
    private long majorityLostAt = Timeouts.NEVER;
    private long recoveryGraceUntil = Timeouts.NEVER;

    IndirectProbeRound(
            String endpoint, ProbeHistory history, Timeouts timeouts, PauseDetector pauseDetector, Context context) {
        this.endpoint = endpoint;
        this.history = history;
        this.timeouts = timeouts;
        this.pauseDetector = pauseDetector;
        this.context = context;
        this.firstRound = context.allocateRoundId();
        this.round = firstRound;
    }

    /** Returns true if a peer has recently reached the endpoint. */
    boolean isReachableByPeer(long now) {
        return now - lastPeerSuccessAt < 2 * timeouts.probeIntervalMillis();
    }

    boolean isCheckingMajority() {
        return majorityCheckStartedAt != Timeouts.NEVER;
    }

    boolean needsFastTick(long now) {
        return now - refusalRequestAt <= getProbeResultTimeoutMillis();
    }

    void onProbeResponse(String peerAddress, ProbeResponse response, long now) {
        if (response.getOutcome() == ProbeResponse.Outcome.REACHED && response.getRound() >= firstRound) {
            lastSuccessfulPeer = List.of(peerAddress);
            lastPeerSuccessAt = now;
        } else if (response.getRound() == round && pendingPeers.contains(peerAddress)) {
            if (response.getOutcome() == ProbeResponse.Outcome.PROBING) {
                probingPeers.add(peerAddress);
            } else {
                pendingPeers.remove(peerAddress);
                probingPeers.remove(peerAddress);
                refusalConfirmed |= response.getOutcome() == ProbeResponse.Outcome.REFUSED;
            }
        }
    }

    /** Sends the requests that are due, and returns true if the endpoint must be declared down. */
    boolean advanceAndCheckDown(long now) {
        boolean requestDue = now - lastRequestAt >= timeouts.probeIntervalMillis();
        if (isReachableByPeer(now)) {
            majorityCheckStartedAt = Timeouts.NEVER;
            confirmationRequestAt = Timeouts.NEVER;
            if (requestDue) {
                sendRequests(lastSuccessfulPeer, now);
            }
            return false;
        }
        if (!isCheckingMajority()) {
            majorityCheckStartedAt = now;
            context.probeOtherEndpoints(endpoint);
        }
        // If a peer has reached the endpoint, a refusal indicates a fault on this agent's network path.
        boolean refused = history.hasRecentRefusal(now) && lastPeerSuccessAt == Timeouts.NEVER;
        if (refused && (refusalRequestAt == Timeouts.NEVER || pauseDetector.hasPausedSince(refusalRequestAt, now))) {
            requestRefusalConfirmation(now);
        } else if (requestDue) {
            sendRequests(context.selectRandomPeers(PERIODIC_FANOUT), now);
        }
        if (!checkMajorityReachable(now)) {
            return false;
        }
        if (isConfirmationDue(now) && now - confirmationRequestAt > 2 * timeouts.endpointTimeoutMillis()) {
            confirmationRequestAt = now;
            sendRequests(context.selectRandomPeers(CONFIRMATION_FANOUT), now);
        }
        return (refused && isRefusalWaitComplete(now)) || hasTimedOut(now);
    }

    private void requestRefusalConfirmation(long now) {
        List<String> peerAddresses = context.selectRandomPeers(CONFIRMATION_FANOUT);
        round = context.allocateRoundId();
        refusalRequestAt = now;
        pendingPeers.clear();
        probingPeers.clear();
        pendingPeers.addAll(peerAddresses);
        sendRequests(peerAddresses, now);
    }

    private void sendRequests(List<String> peerAddresses, long now) {
        lastRequestAt = now;
        peerAddresses.forEach(peerAddress -> context.sendProbeRequest(peerAddress, endpoint, round));
    }

    private boolean isRefusalWaitComplete(long now) {
        boolean expectsResult = !probingPeers.isEmpty() && !refusalConfirmed;
        return pendingPeers.isEmpty()
                || now - refusalRequestAt
                        >= (expectsResult ? getProbeResultTimeoutMillis() : timeouts.peerResponseTimeoutMillis());
    }

    /** Long enough for a peer whose rate limiter delays the probe by a full interval. */
    private long getProbeResultTimeoutMillis() {
        return timeouts.probeIntervalMillis() + 2 * timeouts.peerResponseTimeoutMillis();
    }

    /**
     * Returns true if a majority of the endpoints is reachable, and otherwise extends {@code recoveryGraceUntil}. After
     * a local network outage, TCP retransmission back-off restores connections one at a time, over about the duration
     * of the outage. The last endpoint to recover must not be declared down.
     */
    private boolean checkMajorityReachable(long now) {
        if (context.hasReachedMajoritySince(
                Math.max(majorityCheckStartedAt, now - 3 * timeouts.probeIntervalMillis()))) {
            majorityLostAt = Timeouts.NEVER;
            return true;
        }
        if (now - majorityCheckStartedAt > getProbeResultTimeoutMillis()) {
            majorityLostAt = majorityLostAt == Timeouts.NEVER ? now : majorityLostAt;
            long outageMillis = Math.min(now - majorityLostAt, timeouts.firstResponseTimeoutMillis());
            recoveryGraceUntil = Math.max(recoveryGraceUntil, now + timeouts.endpointTimeoutMillis() + outageMillis);
        }
        return false;
    }

    private boolean isConfirmationDue(long now) {
        return history.getUnresponsiveMillis(now) >= timeouts.endpointTimeoutMillis() - getProbeResultTimeoutMillis()
                && now - majorityCheckStartedAt >= getProbeResultTimeoutMillis();
    }

    private boolean hasTimedOut(long now) {
        return history.getUnresponsiveMillis(now) >= timeouts.endpointTimeoutMillis()
                && isConfirmationDue(now)
                && now - confirmationRequestAt >= getProbeResultTimeoutMillis()
                && now >= recoveryGraceUntil
                && !pauseDetector.isDegraded(now)
                && !history.isAwaitingFirstResponse(now);
    }
}
