package io.ringstream.membership;

import io.netty.channel.EventLoop;
import io.ringstream.membership.internal.codec.Addresses;
import io.ringstream.membership.internal.healthcheck.ProbeAttempt;
import io.ringstream.membership.internal.swim.ScalecubeAdapter;
import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.membership.internal.transport.Acceptor;
import io.ringstream.membership.internal.transport.ClusterSecret;
import io.ringstream.membership.internal.transport.ConnectionPool;
import io.ringstream.membership.internal.transport.FrameStats;
import io.ringstream.membership.internal.transport.FrameStats.DropReason;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import io.ringstream.proto.Gossip.MemberStatus;
import java.net.InetSocketAddress;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the {@link MembershipProtocol} with real sockets, threads and time. The event loop owns all protocol state. */
final class AgentRuntime {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);
    /** Shutdown normally takes milliseconds. The timeout is long so that an overloaded host also releases the port. */
    private static final long STOP_TIMEOUT_MILLIS = 2000;

    final PendingUpdates pendingUpdates;

    private final AgentExecutors executors;
    private final EventLoop eventLoop;
    private final Timeouts timeouts;
    private final Probe probe;
    private final FrameStats frameStats = new FrameStats();
    private final Identity self;
    private final Acceptor acceptor;
    private final AddressResolver addressResolver;
    private final ConnectionPool connectionPool;
    private final ScalecubeAdapter scalecube;
    private final MembershipProtocol protocol;
    private final ListenerDispatcher listenerDispatcher;
    private final AtomicBoolean drainScheduled = new AtomicBoolean();
    private final AtomicBoolean closing = new AtomicBoolean();

    /** Each agent has its own clock origin, so that the agents on one host do not probe simultaneously. */
    private final long originNanos = System.nanoTime();

    /** Successful routine probes. They change no health status, so they are queued without waking the event loop. */
    private final Queue<ProbeAttempt> routineSuccesses = new ConcurrentLinkedQueue<>();

    private volatile int tableRowCount = 1;

    private boolean stopped;
    private boolean advanceScheduled;
    private @Nullable Future<?> timer;
    private long timerAt = Long.MAX_VALUE;
    private long lastCleanupAt;

    private @Nullable Snapshot publishedSnapshot;

    AgentRuntime(AgentConfig config, AgentExecutors executors) {
        this.executors = executors;
        eventLoop = executors.eventLoop;
        timeouts = config.preset().createTimeouts();
        probe = config.probe();
        ClusterSecret clusterSecret =
                new ClusterSecret(config.cluster(), config.key().bytes());
        executors.lookupExecutor.execute(clusterSecret::preloadCiphers);
        acceptor = new Acceptor(eventLoop, config.bind(), clusterSecret, frameStats, timeouts);
        executors.closeOnStop(acceptor::close);
        String address = config.advertise() != null ? config.advertise() : Addresses.format(acceptor.getAddress());
        self = Identity.newBuilder().setId(config.id()).setAddress(address).build();
        pendingUpdates = new PendingUpdates(new Member(self.getId(), address, config.metadata()));
        listenerDispatcher =
                new ListenerDispatcher(config.listeners(), pendingUpdates::getSnapshot, executors.listenerExecutor);
        addressResolver = new AddressResolver(config.seeds(), config.nameService(), config.router(), executors);
        connectionPool = new ConnectionPool(
                eventLoop,
                self,
                clusterSecret,
                frameStats,
                timeouts,
                this::readClockMillis,
                addressResolver::resolveAddress,
                this::onConnectionRefused);
        executors.closeOnStop(connectionPool::close);
        protocol = new MembershipProtocol(
                self, config.metadata(), timeouts, new Random(), new ProtocolCallbacks(), readClockMillis());
        scalecube = new ScalecubeAdapter(
                self,
                timeouts,
                () -> protocol.computeGossipIntervalMillis(readClockMillis()),
                eventLoop,
                connectionPool);
    }

    void start() {
        LOG.info("Agent {} listens for gossip on {}", self.getId(), Addresses.format(acceptor.getAddress()));
        pendingUpdates.setResolvedSeeds(addressResolver.getLiteralSeeds());
        submitTask(now -> {
            scalecube.start(new ProtocolCallbacks());
            acceptor.startAccepting(
                    this::onFrame,
                    sender -> runTask(disconnectedAt -> protocol.onDisconnected(sender.getId(), disconnectedAt)));
            refreshSeeds();
        });
        scheduleDrain();
    }

    InetSocketAddress getBoundAddress() {
        return acceptor.getAddress();
    }

    /** Schedules the event loop to drain {@code pendingUpdates}, unless that is already scheduled. */
    void scheduleDrain() {
        if (drainScheduled.compareAndSet(false, true)) {
            submitTask(now -> {
                drainScheduled.set(false);
                protocol.applyUpdates(pendingUpdates.drainBatch(), now);
                // pendingUpdates has already applied this batch to its snapshot, so the protocol's next snapshot must
                // be published even if it equals the previous one.
                publishedSnapshot = null;
            });
        }
    }

    Counters getCounters() {
        return new Counters(
                frameStats.getSentCount(),
                frameStats.getReceivedCount(),
                frameStats.getDroppedCount(DropReason.UNAUTHENTIC),
                frameStats.getDroppedCount(DropReason.OVERSIZED),
                frameStats.getDroppedCount(DropReason.TRUNCATED),
                frameStats.getDroppedCount(DropReason.MALFORMED),
                frameStats.getDroppedCount(DropReason.OVERFLOW),
                tableRowCount);
    }

    void close(boolean sendLeave) {
        if (!closing.compareAndSet(false, true)) {
            return;
        }
        var flushed = eventLoop.<Boolean>newPromise();
        submitTask(now -> {
            stopped = true;
            scalecube.stop();
            if (sendLeave) {
                protocol.leaveCluster();
            }
            var _ = connectionPool.flushAndClose().thenRun(() -> flushed.trySuccess(true));
        });
        flushed.awaitUninterruptibly(timeouts.leaveTimeoutMillis());
        executors.stop(STOP_TIMEOUT_MILLIS);
    }

    private long readClockMillis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - originNanos);
    }

    /** Runs {@code task} on the event loop, with the current time as its argument. Any thread may call this. */
    private void submitTask(LongConsumer task) {
        try {
            eventLoop.execute(() -> runTask(task));
        } catch (RejectedExecutionException e) {
            LOG.trace("The agent is closed", e);
        }
    }

    /**
     * Runs {@code task} and schedules {@code advanceProtocol}. An exception must not propagate: scalecube would cancel
     * its subscription, and the next tick would not be scheduled.
     */
    private void runTask(LongConsumer task) {
        if (stopped) {
            return;
        }
        try {
            drainRoutineSuccesses();
            task.accept(readClockMillis());
        } catch (RuntimeException e) {
            LOG.error("Unexpected exception in the gossip protocol; the agent continues", e);
        }
        if (!advanceScheduled && !stopped) {
            advanceScheduled = true;
            eventLoop.execute(this::advanceProtocol);
        }
    }

    private void drainRoutineSuccesses() {
        for (ProbeAttempt attempt = routineSuccesses.poll(); attempt != null; attempt = routineSuccesses.poll()) {
            protocol.onProbeResult(attempt, Probe.Result.REACHED, readClockMillis());
        }
    }

    private void onFrame(Identity sender, Frame frame) {
        // A seed address can resolve to this agent.
        if (sender.getId().equals(self.getId())) {
            return;
        }
        runTask(now -> {
            protocol.onFrame(sender, frame, now);
            if (frame.hasPing()) {
                scalecube.onPing(frame.getPing());
            } else if (frame.hasGossipBatch()) {
                scalecube.onGossipBatch(frame.getGossipBatch(), sender);
            }
        });
    }

    private void onConnectionRefused(String address) {
        runTask(_ -> protocol.onConnectionRefused(address));
    }

    private void onTick(long now) {
        timerAt = Long.MAX_VALUE;
        protocol.onTick(now);
        if (now >= timeouts.nextSyncAt(lastCleanupAt)) {
            lastCleanupAt = now;
            connectionPool.closeExpiredConnections(now);
            scalecube.removeStaleOrigins();
            refreshSeeds();
        }
    }

    private void refreshSeeds() {
        addressResolver.refreshSeeds(addresses -> {
            pendingUpdates.setResolvedSeeds(addresses);
            scheduleDrain();
        });
    }

    private void advanceProtocol() {
        advanceScheduled = false;
        if (stopped) {
            return;
        }
        long now = readClockMillis();
        try {
            publishSnapshot(protocol.advanceState(now));
        } finally {
            scheduleTick(protocol.computeNextTickAt(now), now);
        }
    }

    private void publishSnapshot(Snapshot snapshot) {
        tableRowCount = protocol.getTableRowCount();
        if (!snapshot.equals(publishedSnapshot)) {
            publishedSnapshot = snapshot;
            pendingUpdates.publishSnapshot(snapshot);
            listenerDispatcher.scheduleDispatch();
        }
    }

    private void scheduleTick(long deadline, long now) {
        if (deadline != timerAt) {
            if (timer != null) {
                timer.cancel(false);
            }
            timerAt = deadline;
            timer = eventLoop.schedule(() -> runTask(this::onTick), deadline - now, TimeUnit.MILLISECONDS);
        }
    }

    private void runProbe(ProbeAttempt attempt) {
        var _ = CompletableFuture.completedFuture(attempt.endpoint())
                .thenComposeAsync(probe::probe, executors.probeExecutor)
                .whenComplete((result, failure) -> {
                    if (result == Probe.Result.REACHED && attempt.routine()) {
                        routineSuccesses.add(attempt);
                    } else if (result != null) {
                        submitTask(now -> protocol.onProbeResult(attempt, result, now));
                    } else {
                        LOG.debug("The probe of {} completed without a result", attempt.endpoint(), failure);
                    }
                });
    }

    private final class ProtocolCallbacks implements MembershipProtocol.Callbacks, ScalecubeAdapter.Listener {
        @Override
        public void send(String address, Frame frame) {
            connectionPool.send(address, frame);
        }

        @Override
        public void closeStaleConnection(String address) {
            connectionPool.closeStaleConnection(address);
        }

        @Override
        public void startProbe(ProbeAttempt attempt) {
            runProbe(attempt);
        }

        @Override
        public void onMemberAdded(Identity member) {
            LOG.debug("Agent {} at {} joined", member.getId(), member.getAddress());
            scalecube.addMember(member);
        }

        @Override
        public void onMemberRemoved(Identity member, boolean left) {
            if (left) {
                LOG.debug("Agent {} at {} left", member.getId(), member.getAddress());
            } else {
                LOG.info("Agent {} at {} was declared dead", member.getId(), member.getAddress());
            }
            scalecube.removeMember(member);
        }

        @Override
        public void pingNextMember() {
            scalecube.pingNextMember();
        }

        @Override
        public void pingMember(Identity member) {
            scalecube.pingMember(member);
        }

        @Override
        public void spreadGossip(MemberStatus status) {
            scalecube.spreadGossip(status);
        }

        @Override
        public void onPingResult(String id, MemberStatus.State outcome) {
            runTask(now -> protocol.onPingResult(id, outcome, now));
        }

        @Override
        public void onGossip(MemberStatus status, String fromAddress) {
            runTask(now -> protocol.onGossip(status, fromAddress, now));
        }
    }
}
