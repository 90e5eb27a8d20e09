package io.ringstream.membership.internal.codec;

import com.google.protobuf.InvalidProtocolBufferException;
import io.ringstream.proto.Gossip.EndpointHealth;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.GossipBatch;
import io.ringstream.proto.Gossip.Identity;
import io.ringstream.proto.Gossip.MemberMetadata;
import io.ringstream.proto.Gossip.MemberStatus;
import io.ringstream.proto.Gossip.MemberUpdate;
import io.ringstream.proto.Gossip.Ping;
import io.ringstream.proto.Gossip.ProbeResponse;
import io.ringstream.proto.Gossip.StateUpdate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Decodes and validates messages. A decoded message is complete and within {@link Limits}, so the protocol does not
 * validate it again.
 */
public final class FrameCodec {
    /** The maximum of a version, incarnation or sequence number, low enough that incrementing it cannot overflow. */
    private static final long MAX_COUNTER = 1L << 62;

    private FrameCodec() {}

    /** Decodes the first message of a connection, and throws if it is malformed or exceeds a limit. */
    public static Identity decodeIdentity(byte[] bytes) throws InvalidProtocolBufferException {
        Identity identity = Identity.parseFrom(bytes);
        try {
            validate(identity);
        } catch (IllegalArgumentException e) {
            throw new InvalidProtocolBufferException(e);
        }
        return identity;
    }

    /** Decodes a frame, and throws if it is malformed or exceeds a limit. */
    public static Frame decodeFrame(byte[] bytes) throws InvalidProtocolBufferException {
        Frame frame = Frame.parseFrom(bytes);
        try {
            validate(frame);
        } catch (IllegalArgumentException e) {
            throw new InvalidProtocolBufferException(e);
        }
        return frame;
    }

    /** Wraps {@code update} in a frame. */
    public static Frame toFrame(StateUpdate.Builder update) {
        return Frame.newBuilder().setStateUpdate(update).build();
    }

    /** Returns the entries of {@code memberMetadata} as an immutable map. */
    public static Map<String, String> toMap(MemberMetadata memberMetadata) {
        Map<String, String> metadata = new HashMap<>();
        memberMetadata.getEntriesList().forEach(entry -> metadata.put(entry.getKey(), entry.getValue()));
        return Map.copyOf(metadata);
    }

    private static void validate(Frame frame) {
        switch (frame.getBodyCase()) {
            case PING -> validate(frame.getPing());
            case GOSSIP_BATCH -> frame.getGossipBatch().getMessagesList().forEach(FrameCodec::validate);
            case STATE_UPDATE -> {
                StateUpdate update = frame.getStateUpdate();
                update.getMembersList().forEach(FrameCodec::validate);
                validate(update.getEndpointsList());
                Limits.checkAnnouncement(
                        update.getAnnouncement().getVersion(),
                        update.getAnnouncement().getValue());
            }
            case SYNC -> {
                Limits.checkAtMost("the number of members", frame.getSync().getMembersCount(), Limits.MAX_MEMBERS);
                frame.getSync().getMembersList().forEach(FrameCodec::validate);
                validate(frame.getSync().getEndpointsList());
            }
            case PROBE_REQUEST ->
                Limits.checkName("the endpoint name", frame.getProbeRequest().getEndpoint());
            case PROBE_RESPONSE -> {
                ProbeResponse response = frame.getProbeResponse();
                Limits.checkName("the endpoint name", response.getEndpoint());
                validateEnum("outcome", response.getOutcomeValue(), ProbeResponse.Outcome.FAILED_VALUE);
            }
            case DIGEST -> {}
            case BODY_NOT_SET -> throw new IllegalArgumentException("the frame has no known body");
        }
    }

    private static void validate(Ping ping) {
        validateEnum("ping kind", ping.getKindValue(), Ping.Kind.ACK_GONE_VALUE);
        Limits.checkName("the correlation id", ping.getCorrelationId());
        validate(ping.getFrom());
        validate(ping.getTo());
        if (ping.hasIssuer()) {
            validate(ping.getIssuer());
        }
    }

    private static void validate(Identity identity) {
        Limits.checkName("the member id", identity.getId());
        Addresses.parse(identity.getAddress());
    }

    private static void validate(GossipBatch.GossipMessage message) {
        Limits.checkName("the origin id", message.getOrigin());
        validateCounter(message.getSequence());
        validate(message.getStatus());
    }

    private static void validate(MemberUpdate member) {
        validate(member.getStatus());
        if (member.hasMetadata()) {
            Addresses.parse(member.getMetadata().getAddress());
            Limits.checkMetadata(toMap(member.getMetadata()));
        }
    }

    private static void validate(MemberStatus status) {
        Limits.checkName("the member id", status.getId());
        validateEnum("state", status.getStateValue(), MemberStatus.State.LEFT_VALUE);
        validateCounter(status.getIncarnation());
        validateCounter(status.getMetadataVersion());
    }

    private static void validate(List<EndpointHealth> endpointHealths) {
        Limits.checkAtMost("the number of endpoints", endpointHealths.size(), Limits.MAX_ENDPOINTS);
        for (EndpointHealth endpointHealth : endpointHealths) {
            Limits.checkName("the endpoint name", endpointHealth.getEndpoint());
            validateCounter(endpointHealth.getVersion());
            validateCounter(endpointHealth.getFlapCount());
        }
    }

    private static void validateEnum(String description, int value, int maxValue) {
        if (value < 1 || value > maxValue) {
            throw new IllegalArgumentException("unknown " + description + ": " + value);
        }
    }

    private static void validateCounter(long value) {
        if (value < 0 || value > MAX_COUNTER) {
            throw new IllegalArgumentException("a counter is out of range: " + value);
        }
    }
}
