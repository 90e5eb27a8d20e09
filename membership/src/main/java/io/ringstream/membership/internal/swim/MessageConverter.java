package io.ringstream.membership.internal.swim;

import io.ringstream.membership.internal.swim.ScalecubeReflection.GossipFields;
import io.ringstream.membership.internal.swim.ScalecubeReflection.PingFields;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.GossipBatch;
import io.ringstream.proto.Gossip.GossipBatch.GossipMessage;
import io.ringstream.proto.Gossip.Identity;
import io.ringstream.proto.Gossip.MemberStatus;
import io.ringstream.proto.Gossip.Ping;
import io.scalecube.cluster.Member;
import io.scalecube.cluster.fdetector.FailureDetectorImpl;
import io.scalecube.cluster.gossip.GossipProtocolImpl;
import io.scalecube.cluster.transport.api.Message;
import java.util.ArrayList;
import java.util.List;

/**
 * Converts between frames and scalecube's messages. The frame type determines both the qualifier and the payload class,
 * so the two always match, and no class name is sent or received.
 */
final class MessageConverter {
    private final ScalecubeReflection reflection;

    MessageConverter(ScalecubeReflection reflection) {
        this.reflection = reflection;
    }

    static Member toMember(Identity identity) {
        return new Member(identity.getId(), null, identity.getAddress(), "ringstream");
    }

    Message toMessage(Ping ping) {
        String qualifier = switch (ping.getKind()) {
            case DIRECT -> FailureDetectorImpl.PING;
            case INDIRECT -> FailureDetectorImpl.PING_REQ;
            case ACK, ACK_GONE -> FailureDetectorImpl.PING_ACK;
            case KIND_UNSPECIFIED, UNRECOGNIZED ->
                throw new IllegalArgumentException("unknown ping kind: " + ping.getKindValue());
        };
        PingFields fields = new PingFields(
                toMember(ping.getFrom()),
                toMember(ping.getTo()),
                ping.hasIssuer() ? toMember(ping.getIssuer()) : null,
                ping.getKind() == Ping.Kind.ACK_GONE);
        return Message.withData(reflection.createPingData(fields))
                .qualifier(qualifier)
                .correlationId(ping.getCorrelationId())
                .build();
    }

    Message toMessage(GossipBatch batch, Identity sender) {
        List<GossipFields> gossips = new ArrayList<>();
        for (GossipMessage gossip : batch.getMessagesList()) {
            Message content = Message.withData(gossip.getStatus())
                    .sender(sender.getAddress())
                    .build();
            gossips.add(new GossipFields(gossip.getOrigin(), gossip.getSequence(), content));
        }
        return Message.withData(reflection.createGossipRequest(gossips, sender.getId()))
                .qualifier(GossipProtocolImpl.GOSSIP_REQ)
                .build();
    }

    Frame toFrame(Message message) {
        return GossipProtocolImpl.GOSSIP_REQ.equals(message.qualifier())
                ? Frame.newBuilder().setGossipBatch(toGossipBatch(message)).build()
                : Frame.newBuilder().setPing(toPing(message)).build();
    }

    private GossipBatch.Builder toGossipBatch(Message message) {
        GossipBatch.Builder batch = GossipBatch.newBuilder();
        for (GossipFields gossip : reflection.readGossipRequest(message.data())) {
            batch.addMessages(GossipMessage.newBuilder()
                    .setOrigin(gossip.originId())
                    .setSequence(gossip.sequence())
                    .setStatus(gossip.message().<MemberStatus>data()));
        }
        return batch;
    }

    private Ping.Builder toPing(Message message) {
        PingFields fields = reflection.readPingData(message.data());
        Ping.Kind kind = switch (message.qualifier()) {
            case FailureDetectorImpl.PING -> Ping.Kind.DIRECT;
            case FailureDetectorImpl.PING_REQ -> Ping.Kind.INDIRECT;
            default -> fields.destinationGone() ? Ping.Kind.ACK_GONE : Ping.Kind.ACK;
        };
        Ping.Builder ping = Ping.newBuilder()
                .setKind(kind)
                .setCorrelationId(message.correlationId())
                .setFrom(toIdentity(fields.from()))
                .setTo(toIdentity(fields.to()));
        Member issuer = fields.issuer();
        return issuer == null ? ping : ping.setIssuer(toIdentity(issuer));
    }

    private static Identity.Builder toIdentity(Member member) {
        return Identity.newBuilder().setId(member.id()).setAddress(member.address());
    }
}
