package io.ringstream.membership;

import com.google.protobuf.InvalidProtocolBufferException;
import io.ringstream.membership.internal.codec.FrameCodec;
import io.ringstream.membership.internal.healthcheck.ProbeAttempt;
import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import io.ringstream.proto.Gossip.MemberStatus;
import io.ringstream.proto.Gossip.Ping;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * The simulation's counterpart of {@link AgentRuntime}. scalecube's random number generator cannot be seeded, so a
 * small model replaces its pings and gossip. The tests with real agents cover scalecube itself.
 */
final class SimulatedAgent implements MembershipProtocol.Callbacks {
    final MembershipProtocol protocol;
    /** The number of members that this agent has removed as dead. */
    int evictionCount;

    int sentFrameCount;
    int tickCount;
    int pingCount;

    private final Simulation simulation;
    private final Identity self;
    private final Timeouts timeouts;
    private final PendingUpdates pendingUpdates;
    private final List<Identity> members = new ArrayList<>();
    private final Queue<Identity> pingRound = new ArrayDeque<>();
    private final Set<MemberStatus> seenGossip = new HashSet<>();
    private Snapshot publishedSnapshot;
    private long timerAt = Long.MAX_VALUE;
    private long pausedUntil;
    private boolean stopped;
    private boolean portClosed;

    SimulatedAgent(Simulation simulation, String id, String address) {
        this.simulation = simulation;
        self = Identity.newBuilder().setId(id).setAddress(address).build();
        timeouts = simulation.preset.createTimeouts();
        pendingUpdates = new PendingUpdates(new Member(id, address, Map.of()));
        protocol = new MembershipProtocol(self, Map.of(), timeouts, simulation.random, this, simulation.now);
    }

    String getId() {
        return self.getId();
    }

    String getAddress() {
        return self.getAddress();
    }

    Snapshot getSnapshot() {
        return pendingUpdates.getSnapshot();
    }

    List<String> getMemberIds() {
        return getSnapshot().members().stream().map(Member::id).toList();
    }

    Health getHealth(String endpoint) {
        return getSnapshot().endpoints().get(endpoint);
    }

    void applyUpdate(Consumer<PendingUpdates> update) {
        update.accept(pendingUpdates);
        runTask(() -> {
            protocol.applyUpdates(pendingUpdates.drainBatch(), simulation.now);
            publishedSnapshot = null;
        });
    }

    void suspect(String endpoint) {
        applyUpdate(updates -> updates.reportSuspect(endpoint));
    }

    void pause(long millis) {
        pausedUntil = simulation.now + millis;
    }

    /** Stops responding, as after a host failure. */
    void halt() {
        stopped = true;
    }

    /** Simulates a killed process, whose host closes its connections and refuses new ones. */
    void kill() {
        halt();
        portClosed = true;
        simulation
                .agentsByAddress
                .values()
                .forEach(peer -> peer.runTask(() -> peer.protocol.onDisconnected(getId(), simulation.now)));
    }

    void close() {
        protocol.leaveCluster();
        halt();
    }

    void runTask(Runnable task) {
        if (stopped) {
            return;
        }
        if (simulation.now < pausedUntil) {
            simulation.scheduleAt(pausedUntil, () -> runTask(task));
            return;
        }
        task.run();
        Snapshot snapshot = protocol.advanceState(simulation.now);
        if (!snapshot.equals(publishedSnapshot)) {
            publishedSnapshot = snapshot;
            pendingUpdates.publishSnapshot(snapshot);
            snapshot.endpoints().forEach((endpoint, health) -> {
                if (health == Health.DOWN) {
                    simulation.endpointsDeclaredDown.add(endpoint);
                }
            });
        }
        long tickAt = protocol.computeNextTickAt(simulation.now);
        if (tickAt != timerAt) {
            timerAt = tickAt;
            scheduleAfter(tickAt - simulation.now, () -> {
                if (timerAt == tickAt) {
                    timerAt = Long.MAX_VALUE;
                    tickCount++;
                    protocol.onTick(simulation.now);
                }
            });
        }
    }

    @Override
    public void send(String address, Frame frame) {
        sentFrameCount++;
        try {
            Frame decoded = FrameCodec.decodeFrame(frame.toByteArray());
            sendAndRun(address, peer -> peer.protocol.onFrame(self, decoded, simulation.now));
        } catch (InvalidProtocolBufferException e) {
            throw new AssertionError("the protocol sent a frame that fails validation", e);
        }
    }

    @Override
    public void startProbe(ProbeAttempt attempt) {
        String endpoint = attempt.endpoint();
        simulation.probeCounts.merge(endpoint, 1, Integer::sum);
        Runnable reply = () -> {
            Probe.Result result = simulation.probeResults.getOrDefault(
                    getAddress() + "/" + endpoint,
                    simulation.probeResults.getOrDefault(endpoint, Probe.Result.REACHED));
            simulation.transmit(
                    endpoint,
                    getAddress(),
                    () -> runTask(() -> protocol.onProbeResult(attempt, result, simulation.now)));
        };
        simulation.transmit(
                getAddress(),
                endpoint,
                () -> simulation.scheduleAt(simulation.unresponsiveUntil.getOrDefault(endpoint, 0L), reply));
    }

    @Override
    public void onMemberAdded(Identity member) {
        members.add(member);
        pingRound.add(member);
    }

    @Override
    public void onMemberRemoved(Identity member, boolean left) {
        members.remove(member);
        pingRound.remove(member);
        evictionCount += left ? 0 : 1;
    }

    @Override
    public void spreadGossip(MemberStatus status) {
        seenGossip.add(status);
        List<Identity> targets = selectRandomMembers(members.size());
        int roundCount = Integer.SIZE - Integer.numberOfLeadingZeros(members.size());
        for (int index = 0; index < Math.min(2 * roundCount, targets.size()); index++) {
            String target = targets.get(index).getAddress();
            scheduleAfter(
                    (index / 2 + 1) * protocol.computeGossipIntervalMillis(simulation.now),
                    () -> sendAndRun(target, peer -> peer.receiveGossip(status, this)));
        }
    }

    private void receiveGossip(MemberStatus status, SimulatedAgent sender) {
        if (!seenGossip.contains(status)) {
            spreadGossip(status);
            protocol.onGossip(status, sender.getAddress(), simulation.now);
        }
    }

    @Override
    public void closeStaleConnection(String address) {}

    @Override
    public void pingNextMember() {
        if (pingRound.isEmpty()) {
            pingRound.addAll(selectRandomMembers(members.size()));
        }
        Identity target = pingRound.poll();
        if (target != null) {
            pingMember(target);
        }
    }

    @Override
    public void pingMember(Identity target) {
        pingCount++;
        AtomicBoolean completed = new AtomicBoolean();
        Consumer<MemberStatus.State> onOutcome = outcome -> {
            if (outcome == MemberStatus.State.ALIVE) {
                Ping.Builder ack = Ping.newBuilder().setKind(Ping.Kind.ACK).setTo(target);
                protocol.onFrame(target, Frame.newBuilder().setPing(ack).build(), simulation.now);
            }
            if (!completed.getAndSet(true)) {
                protocol.onPingResult(target.getId(), outcome, simulation.now);
            }
        };
        sendDirectPing(target, onOutcome);
        scheduleAfter(timeouts.pingIntervalMillis() / 2, () -> {
            if (!completed.get()) {
                selectRandomMembers(3)
                        .forEach(intermediary -> sendAndRun(
                                intermediary.getAddress(),
                                relayAgent -> relayAgent.sendDirectPing(
                                        target,
                                        outcome ->
                                                relayAgent.sendAndRun(getAddress(), _ -> onOutcome.accept(outcome)))));
            }
        });
        scheduleAfter(timeouts.pingIntervalMillis(), () -> onOutcome.accept(MemberStatus.State.SUSPECT));
    }

    private void sendDirectPing(Identity target, Consumer<MemberStatus.State> onAck) {
        sendAndRun(
                target.getAddress(),
                peer -> peer.sendAndRun(
                        getAddress(),
                        _ -> onAck.accept(
                                peer.getId().equals(target.getId())
                                        ? MemberStatus.State.ALIVE
                                        : MemberStatus.State.DEAD)));
    }

    /** Sends an empty frame, which counts as contact, and runs {@code action} on the receiving agent. */
    private void sendAndRun(String address, Consumer<SimulatedAgent> action) {
        simulation.transmit(getAddress(), address, () -> {
            SimulatedAgent peer = simulation.agentsByAddress.get(address);
            if (peer != null && peer.portClosed) {
                simulation.transmit(address, getAddress(), () -> runTask(() -> protocol.onConnectionRefused(address)));
            } else if (peer != null && !peer.equals(this)) {
                peer.runTask(() -> {
                    peer.protocol.onFrame(self, Frame.getDefaultInstance(), simulation.now);
                    action.accept(peer);
                });
            }
        });
    }

    private List<Identity> selectRandomMembers(int count) {
        List<Identity> shuffled = new ArrayList<>(members);
        Collections.shuffle(shuffled, simulation.random);
        return shuffled.subList(0, Math.min(count, shuffled.size()));
    }

    private void scheduleAfter(long millis, Runnable task) {
        simulation.scheduleAt(simulation.now + millis, () -> runTask(task));
    }
}
