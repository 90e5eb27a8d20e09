package io.ringstream.membership;

import io.ringstream.membership.internal.codec.FrameCodec;
import io.ringstream.membership.internal.codec.FrameSender;
import io.ringstream.membership.internal.healthcheck.EndpointFailureDetector;
import io.ringstream.membership.internal.healthcheck.EndpointStatus;
import io.ringstream.membership.internal.healthcheck.ProbeAttempt;
import io.ringstream.membership.internal.members.AntiEntropySync;
import io.ringstream.membership.internal.members.DeferredSuspicions;
import io.ringstream.membership.internal.members.JoinCandidates;
import io.ringstream.membership.internal.members.MemberEntry;
import io.ringstream.membership.internal.members.MemberList;
import io.ringstream.membership.internal.members.MemberStateMachine;
import io.ringstream.membership.internal.members.PingScheduler;
import io.ringstream.membership.internal.timing.PauseDetector;
import io.ringstream.membership.internal.timing.TimeoutMultiplier;
import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.EndpointHealth;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import io.ringstream.proto.Gossip.MemberStatus;
import io.ringstream.proto.Gossip.Ping;
import io.ringstream.proto.Gossip.ProbeResponse.Outcome;
import io.ringstream.proto.Gossip.StateUpdate;
import io.ringstream.proto.Gossip.VersionedValue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * The deterministic core of an agent, with time, randomness and frames as its inputs. {@link AgentRuntime} runs it on
 * sockets, and the tests run it on a simulated clock. {@link #advanceState} must be called after each batch of inputs.
 */
final class MembershipProtocol {
    /** The protocol's side effects. An implementation must not call the protocol synchronously. */
    interface Callbacks extends FrameSender, PingScheduler.Pinger {
        void startProbe(ProbeAttempt attempt);

        void onMemberAdded(Identity member);

        void onMemberRemoved(Identity member, boolean left);

        void spreadGossip(MemberStatus status);

        /** Closes the connection to an unresponsive {@code address}, so that the next frame opens a new one. */
        void closeStaleConnection(String address);
    }

    private final Timeouts timeouts;
    private final Random random;
    private final Callbacks callbacks;
    private final PauseDetector pauseDetector;
    private final TimeoutMultiplier timeoutMultiplier;
    private final DeferredSuspicions deferredSuspicions;
    private final MemberList memberList;
    private final MemberStateMachine stateMachine;
    private final JoinCandidates joinCandidates;
    private final EndpointFailureDetector endpointDetector;
    private final AntiEntropySync antiEntropy;
    private final PingScheduler pingScheduler;
    private long lastTickAt;
    private long nextRandomSyncAt;
    private long randomSyncDelayMillis;
    private long lastHeartbeatAt;
    private long lastFrameAt;
    private long appliedRevision = -1;
    private boolean isolated;
    private Snapshot snapshot = new Snapshot(List.of(), Map.of(), Announcement.NONE);

    MembershipProtocol(
            Identity self,
            Map<String, String> metadata,
            Timeouts timeouts,
            Random random,
            Callbacks callbacks,
            long now) {
        this.timeouts = timeouts;
        this.random = random;
        this.callbacks = callbacks;
        ComponentCallbacks componentCallbacks = new ComponentCallbacks();
        pauseDetector = new PauseDetector(timeouts);

        joinCandidates = new JoinCandidates(timeouts);
        memberList = new MemberList(self, metadata, callbacks);
        timeoutMultiplier = new TimeoutMultiplier(timeouts, memberList::size);
        deferredSuspicions = new DeferredSuspicions(timeouts, timeoutMultiplier);
        stateMachine = new MemberStateMachine(
                memberList, timeouts, pauseDetector, timeoutMultiplier, callbacks, componentCallbacks);
        endpointDetector = new EndpointFailureDetector(
                self.getId(), timeouts, pauseDetector, random, callbacks, componentCallbacks);
        antiEntropy = new AntiEntropySync(
                memberList, stateMachine, timeouts, timeoutMultiplier, callbacks, endpointDetector::getEndpointHealths);
        pingScheduler = new PingScheduler(timeouts, timeoutMultiplier, callbacks);
        lastTickAt = now;
        lastHeartbeatAt = now;
        nextRandomSyncAt = now;
        randomSyncDelayMillis = timeouts.syncIntervalMillis();
        lastFrameAt = now;
    }

    void applyUpdates(PendingUpdates.Batch batch, long now) {
        stateMachine.setMetadata(batch.metadata());
        if (batch.announcement().version() > antiEntropy.getAnnouncement().getVersion()) {
            antiEntropy.announce(VersionedValue.newBuilder()
                    .setVersion(batch.announcement().version())
                    .setValue(batch.announcement().value())
                    .build());
        }
        endpointDetector.setWatchedEndpoints(batch.watchedEndpoints(), now);
        batch.adoptedHealth()
                .forEach((endpoint, health) -> endpointDetector.adoptHealth(endpoint, health == Health.DOWN, now));
        batch.suspectedEndpoints().forEach(endpoint -> endpointDetector.reportSuspect(endpoint, now));
        if (joinCandidates.setSeeds(batch.seeds())) {
            joinCandidates.pollDueSeeds(memberList::hasAddress, now).forEach(this::attemptJoin);
        }
    }

    /** Handles any frame. The caller also passes pings and gossip batches to scalecube. */
    void onFrame(Identity sender, Frame frame, long now) {
        lastFrameAt = now;
        stateMachine.recordContact(sender.getId());
        pingScheduler.recordContact(sender.getId(), now);
        String fromAddress = sender.getAddress();
        switch (frame.getBodyCase()) {
            case STATE_UPDATE -> {
                antiEntropy.onStateUpdate(frame.getStateUpdate(), fromAddress, now);
                frame.getStateUpdate()
                        .getEndpointsList()
                        .forEach(endpointHealth -> endpointDetector.onEndpointHealth(endpointHealth, now));
            }
            case SYNC -> {
                frame.getSync()
                        .getEndpointsList()
                        .forEach(endpointHealth -> endpointDetector.onEndpointHealth(endpointHealth, now));
                antiEntropy.onSync(frame.getSync(), fromAddress, now);
            }
            case PROBE_REQUEST -> endpointDetector.onProbeRequest(frame.getProbeRequest(), fromAddress, now);
            case PROBE_RESPONSE -> endpointDetector.onProbeResponse(frame.getProbeResponse(), fromAddress, now);
            case DIGEST -> antiEntropy.onDigest(frame.getDigest(), fromAddress);
            case PING -> {
                if (frame.getPing().getKind() == Ping.Kind.ACK) {
                    deferredSuspicions.onAck(frame.getPing().getTo().getId(), now);
                }
            }
            case GOSSIP_BATCH, BODY_NOT_SET -> {}
        }
    }

    void onGossip(MemberStatus status, String fromAddress, long now) {
        antiEntropy.onGossip(status, fromAddress, now);
    }

    void onDisconnected(String id, long now) {
        pingScheduler.onDisconnected(id, now);
    }

    void onConnectionRefused(String address) {
        stateMachine.onConnectionRefused(address);
    }

    void onPingResult(String id, MemberStatus.State outcome, long now) {
        if (outcome != MemberStatus.State.SUSPECT) {
            pingScheduler.recordContact(id, now);
            stateMachine.onPingResult(id, outcome, now);
        } else if (!pauseDetector.isDegraded(now) && !stateMachine.hasRecentAck(id, now)) {
            deferredSuspicions.onPingTimeout(id, now);
        }
    }

    void onProbeResult(ProbeAttempt attempt, Probe.Result result, long now) {
        Outcome outcome = switch (result) {
            case REACHED -> Outcome.REACHED;
            case REFUSED -> Outcome.REFUSED;
            case FAILED -> Outcome.FAILED;
        };
        endpointDetector.onProbeResult(attempt, outcome, now);
    }

    void onTick(long now) {
        lastTickAt = now;
        pauseDetector.onTick(now);
        stateMachine.onTick(now);
        if (stateMachine.hasPendingWork() || deferredSuspicions.hasPending()) {
            pingScheduler.activate(now);
        }
        pingScheduler.onTick(now);
        if (now >= nextRandomSyncAt) {
            randomSyncDelayMillis = Math.min(2 * randomSyncDelayMillis, timeouts.syncIntervalMillis());
            nextRandomSyncAt = now + randomSyncDelayMillis + timeoutMultiplier.computeExtraIntervalMillis(now);
            List<Identity> peers = memberList.getAlivePeers();
            if (!peers.isEmpty() && pingScheduler.isActive(now)) {
                antiEntropy.sendDigest(peers.get(random.nextInt(peers.size())).getAddress());
            }
        }
        if (now >= timeouts.nextSyncAt(lastHeartbeatAt)) {
            lastHeartbeatAt = now;
            Identity successor = pingScheduler.getSuccessor();
            if (successor != null) {
                antiEntropy.sendDigest(successor.getAddress());
            }
            joinCandidates.pollDueSeeds(memberList::hasAddress, now).forEach(this::attemptJoin);
            joinCandidates.pollDeadAddresses(memberList::hasAddress, now).forEach(this::attemptJoin);
        }
    }

    /** Acts on the inputs received so far, and returns the snapshot, which is the same instance if nothing changed. */
    Snapshot advanceState(long now) {
        if (!pauseDetector.isDegraded(now)) {
            deferredSuspicions.reportExpired(
                    id -> timeouts.suspicionDelayMillis(memberList.size())
                            + stateMachine.computeExtraTimeoutMillis(id, now),
                    id -> stateMachine.onPingResult(id, MemberStatus.State.SUSPECT, now),
                    now);
        }
        // An isolated agent must probe every endpoint itself. It detects isolation from lastFrameAt, because suspecting
        // all members takes one ping per member, which is too slow in a large cluster.
        boolean nowIsolated = now - lastFrameAt > timeouts.heartbeatTimeoutMillis() + timeouts.pingIntervalMillis()
                && !pauseDetector.isDegraded(now);
        boolean membersChanged = memberList.getRevision() != appliedRevision;
        if (membersChanged || nowIsolated != isolated) {
            appliedRevision = memberList.getRevision();
            isolated = nowIsolated;
            List<Identity> alivePeers = memberList.getAlivePeers();
            endpointDetector.setPeers(alivePeers, isolated);
            if (membersChanged) {
                pingScheduler.setPeers(alivePeers, now);
            }
        }
        endpointDetector.advanceState(now);

        Map<String, Health> endpoints = new HashMap<>();
        endpointDetector.forEachStatus((endpoint, status) -> endpoints.put(endpoint, toHealth(status)));
        VersionedValue announcement = antiEntropy.getAnnouncement();
        boolean announced = announcement.getVersion() != snapshot.announcement().version();
        if (membersChanged || announced || !endpoints.equals(snapshot.endpoints())) {
            snapshot = new Snapshot(
                    membersChanged ? buildMembers() : snapshot.members(),
                    endpoints,
                    announced
                            ? new Announcement(announcement.getVersion(), announcement.getValue())
                            : snapshot.announcement());
        }
        return snapshot;
    }

    long computeNextTickAt(long now) {
        boolean idle = !pingScheduler.isActive(now) && endpointDetector.isIdle(now);
        long deadline = Math.min(
                pingScheduler.getHeartbeatDeadline(),
                idle ? timeouts.nextSyncAt(lastTickAt) : timeouts.nextProbeAt(lastTickAt));
        if (endpointDetector.needsFastTick(now)) {
            deadline = Math.min(deadline, lastTickAt + timeouts.fastTickMillis());
        } else if (endpointDetector.hasPendingWork(now)
                || stateMachine.hasPendingWork()
                || deferredSuspicions.hasPending()
                || randomSyncDelayMillis < timeouts.syncIntervalMillis()) {
            deadline = Math.min(deadline, lastTickAt + timeouts.activeTickMillis());
        }
        return pauseDetector.scheduleTick(deadline, now);
    }

    long computeGossipIntervalMillis(long now) {
        return timeouts.gossipIntervalMillis() + timeoutMultiplier.computeExtraIntervalMillis(now);
    }

    int getTableRowCount() {
        return stateMachine.getRowCount();
    }

    void leaveCluster() {
        stateMachine.leaveCluster();
    }

    private static Health toHealth(EndpointStatus status) {
        return switch (status) {
            case UP -> Health.UP;
            case SUSPECT -> Health.SUSPECT;
            case DOWN -> Health.DOWN;
        };
    }

    private List<Member> buildMembers() {
        return memberList.getMembers().stream()
                .map(peer -> new Member(peer.getId(), peer.getAddress(), peer.getMetadata()))
                .toList();
    }

    private void attemptJoin(String address) {
        callbacks.closeStaleConnection(address);
        antiEntropy.startSync(address);
    }

    private final class ComponentCallbacks implements MemberStateMachine.Callbacks, EndpointFailureDetector.Callbacks {
        @Override
        public void onMemberAdded(MemberEntry member) {
            callbacks.onMemberAdded(member.getIdentity());
            // Agents that join concurrently are missing from each other's sync with the seed, so an agent that has just
            // found its first peer syncs again soon.
            if (memberList.size() == 2) {
                randomSyncDelayMillis = timeouts.activeTickMillis();
                nextRandomSyncAt = lastTickAt + randomSyncDelayMillis;
            }
        }

        @Override
        public void onMemberRemoved(MemberEntry member, boolean left) {
            callbacks.onMemberRemoved(member.getIdentity(), left);
            callbacks.closeStaleConnection(member.getAddress());
            if (!left) {
                joinCandidates.addDeadAddress(member.getAddress(), lastTickAt);
            }
        }

        @Override
        public void spreadGossip(MemberStatus status) {
            callbacks.spreadGossip(status);
        }

        @Override
        public void startProbe(ProbeAttempt attempt) {
            callbacks.startProbe(attempt);
        }

        @Override
        public void disseminateHealth(EndpointHealth endpointHealth) {
            memberList.relay(FrameCodec.toFrame(StateUpdate.newBuilder().addEndpoints(endpointHealth)));
        }
    }
}
