package io.ringstream.membership.internal.swim;

import io.ringstream.membership.internal.codec.FrameSender;
import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.GossipBatch;
import io.ringstream.proto.Gossip.Identity;
import io.ringstream.proto.Gossip.MemberStatus;
import io.ringstream.proto.Gossip.Ping;
import io.scalecube.cluster.ClusterMath;
import io.scalecube.cluster.Member;
import io.scalecube.cluster.fdetector.FailureDetectorConfig;
import io.scalecube.cluster.fdetector.FailureDetectorEvent;
import io.scalecube.cluster.fdetector.FailureDetectorImpl;
import io.scalecube.cluster.gossip.GossipConfig;
import io.scalecube.cluster.gossip.GossipProtocolImpl;
import io.scalecube.cluster.membership.MembershipEvent;
import io.scalecube.cluster.transport.api.Message;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongSupplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Runs scalecube's failure detector and gossip protocol on the agent's event loop.
 *
 * <p>They are constructed directly, without {@code ClusterImpl}, to exclude scalecube's membership table. That table
 * cannot be created if the local host name does not resolve, retains removed members indefinitely, does not expose
 * suspicion, and cannot change its seeds.
 */
public final class ScalecubeAdapter {
    /** Receives scalecube's events. scalecube unsubscribes a listener that throws. */
    public interface Listener {
        /**
         * Reports a ping's outcome: {@code ALIVE}, {@code SUSPECT}, or {@code DEAD} if an agent with another id
         * responded at the member's address.
         */
        void onPingResult(String id, MemberStatus.State outcome);

        void onGossip(MemberStatus status, String fromAddress);
    }

    private static final int GOSSIP_REPEAT_MULTIPLIER = 1;

    private final ScalecubeReflection reflection = new ScalecubeReflection(ScalecubeAdapter.class.getClassLoader());
    private final MessageConverter converter = new MessageConverter(reflection);
    private final Sinks.Many<MembershipEvent> membershipEvents =
            Sinks.unsafe().many().unicast().onBackpressureBuffer();
    private final Set<String> memberIds = new HashSet<>();
    private final Set<String> originIds = new HashSet<>();
    private final Identity self;
    private final FrameTransport pingTransport;
    private final FrameTransport gossipTransport;
    private final FailureDetectorImpl failureDetector;
    private final ManualScheduler pingTaskScheduler;
    private final GossipRoundRunner gossipRoundRunner;
    private final GossipProtocolImpl gossipProtocol;

    /** Creates the adapter, and throws a {@link LinkageError} if the version of scalecube is incompatible. */
    public ScalecubeAdapter(
            Identity self,
            Timeouts timeouts,
            LongSupplier gossipIntervalMillis,
            ScheduledExecutorService eventLoop,
            FrameSender frameSender) {
        this.self = self;
        Member member = MessageConverter.toMember(self);
        Scheduler scheduler = Schedulers.fromExecutorService(eventLoop);
        Flux<MembershipEvent> sharedEvents = membershipEvents.asFlux().publish().autoConnect(2);
        pingTransport = new FrameTransport(self.getAddress(), frameSender, converter);
        var gossipTaskScheduler = new ManualScheduler(scheduler);
        gossipRoundRunner = new GossipRoundRunner(gossipTaskScheduler, frameSender, gossipIntervalMillis);
        gossipTransport = new FrameTransport(self.getAddress(), gossipRoundRunner, converter);
        FailureDetectorConfig failureDetectorConfig = new FailureDetectorConfig()
                .pingInterval(timeouts.pingIntervalMillis())
                .pingTimeout(timeouts.pingIntervalMillis() / 2)
                .pingReqMembers(3);
        pingTaskScheduler = new ManualScheduler(scheduler);
        failureDetector =
                new FailureDetectorImpl(member, pingTransport, sharedEvents, failureDetectorConfig, pingTaskScheduler);
        // Each status change is also sent directly to every member, so gossip only has to bypass failed links.
        GossipConfig gossipConfig = new GossipConfig()
                .gossipInterval(timeouts.gossipIntervalMillis())
                .gossipFanout(2)
                .gossipRepeatMult(GOSSIP_REPEAT_MULTIPLIER);
        gossipProtocol =
                new GossipProtocolImpl(member, gossipTransport, sharedEvents, gossipConfig, gossipTaskScheduler);
    }

    /** Starts both protocols, whose events are passed to {@code listener}. */
    public void start(Listener listener) {
        failureDetector
                .listen()
                .subscribe(event -> listener.onPingResult(event.member().id(), toMemberState(event)));
        gossipProtocol.listen().subscribe(message -> listener.onGossip(message.data(), message.sender()));
        failureDetector.start();
        gossipProtocol.start();
    }

    /** Pings the next member in round-robin order. */
    public void pingNextMember() {
        pingTaskScheduler.runPeriodicTask();
    }

    /** Pings {@code member} without changing the round-robin position. */
    public void pingMember(Identity member) {
        reflection.runWithPingTarget(failureDetector, member.getId(), pingTaskScheduler::runPeriodicTask);
    }

    /** Stops both protocols. */
    public void stop() {
        failureDetector.stop();
        gossipProtocol.stop();
    }

    /** Makes {@code member} a target of pings and gossip. */
    public void addMember(Identity member) {
        memberIds.add(member.getId());
        var _ = membershipEvents.tryEmitNext(MembershipEvent.createAdded(MessageConverter.toMember(member), null, 0));
    }

    /** Removes {@code member} from scalecube's state. */
    public void removeMember(Identity member) {
        memberIds.remove(member.getId());
        var _ = membershipEvents.tryEmitNext(MembershipEvent.createRemoved(MessageConverter.toMember(member), null, 0));
    }

    /** Disseminates {@code status} in the next gossip rounds. */
    public void spreadGossip(MemberStatus status) {
        gossipProtocol.spread(Message.fromData(status)).subscribe();
        scheduleGossipRounds();
    }

    /** Passes a received ping or ack to the failure detector. */
    public void onPing(Ping ping) {
        pingTransport.deliver(converter.toMessage(ping));
    }

    /** Passes a received {@code batch} to the gossip protocol, and schedules the rounds that forward it. */
    public void onGossipBatch(GossipBatch batch, Identity sender) {
        batch.getMessagesList().forEach(message -> originIds.add(message.getOrigin()));
        gossipTransport.deliver(converter.toMessage(batch, sender));
        scheduleGossipRounds();
    }

    /**
     * Releases scalecube's state for gossip origins that are not members. scalecube frees that state only on a removal
     * event, and a gossip message can arrive after its origin was removed.
     */
    public void removeStaleOrigins() {
        for (String origin : originIds) {
            if (!memberIds.contains(origin) && !origin.equals(self.getId())) {
                removeMember(Identity.newBuilder().setId(origin).build());
            }
        }
        originIds.clear();
    }

    /** Schedules enough rounds for scalecube to disseminate the newest message and then discard it. */
    private void scheduleGossipRounds() {
        gossipRoundRunner.scheduleRounds(
                ClusterMath.gossipPeriodsToSweep(GOSSIP_REPEAT_MULTIPLIER, memberIds.size() + 1) + 3);
    }

    private static MemberStatus.State toMemberState(FailureDetectorEvent event) {
        return switch (event.status()) {
            case ALIVE -> MemberStatus.State.ALIVE;
            case SUSPECT -> MemberStatus.State.SUSPECT;
            case LEAVING, DEAD -> MemberStatus.State.DEAD;
        };
    }
}
