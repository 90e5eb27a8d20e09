package io.ringstream.membership.internal.swim;

import io.scalecube.cluster.Member;
import io.scalecube.cluster.fdetector.FailureDetectorImpl;
import io.scalecube.cluster.transport.api.Message;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All reflective access to scalecube, whose payload classes are package-private and whose failure detector has no
 * method that pings a given member. The constructor resolves every class, constructor and field, so an incompatible
 * version fails when an agent starts.
 */
final class ScalecubeReflection {
    static final String REQUIRED_VERSION = "2.7.10";

    /** The fields of scalecube's {@code PingData}. */
    record PingFields(Member from, Member to, @Nullable Member issuer, boolean destinationGone) {}

    /** The fields of scalecube's {@code Gossip}. */
    record GossipFields(String originId, long sequence, Message message) {}

    private final Constructor<?> pingConstructor;
    private final Field pingFrom;
    private final Field pingTo;
    private final Field pingIssuer;
    private final Field pingAckType;
    private final Object destinationGone;

    private final Constructor<?> gossipConstructor;
    private final Field gossipOriginId;
    private final Field gossipSequence;
    private final Field gossipMessage;
    private final Constructor<?> requestConstructor;
    private final Field requestGossips;

    private final Field detectorMembers;
    private final Field detectorMemberIndex;

    /**
     * Resolves scalecube's members in {@code classLoader}.
     *
     * @throws LinkageError if a member is missing, has another type or is inaccessible
     */
    ScalecubeReflection(ClassLoader classLoader) {
        try {
            Class<?> ping = classLoader.loadClass("io.scalecube.cluster.fdetector.PingData");
            Class<?> ackType = classLoader.loadClass("io.scalecube.cluster.fdetector.PingData$AckType");
            pingConstructor = findConstructor(ping, Member.class, Member.class, Member.class);
            pingFrom = findField(ping, "from", Member.class);
            pingTo = findField(ping, "to", Member.class);
            pingIssuer = findField(ping, "originalIssuer", Member.class);
            pingAckType = findField(ping, "ackType", ackType);
            destinationGone = findField(ackType, "DEST_GONE", ackType).get(null);

            Class<?> gossip = classLoader.loadClass("io.scalecube.cluster.gossip.Gossip");
            gossipConstructor = findConstructor(gossip, String.class, Message.class, long.class);
            gossipOriginId = findField(gossip, "gossiperId", String.class);
            gossipSequence = findField(gossip, "sequenceId", long.class);
            gossipMessage = findField(gossip, "message", Message.class);

            Class<?> request = classLoader.loadClass("io.scalecube.cluster.gossip.GossipRequest");
            requestConstructor = findConstructor(request, List.class, String.class);
            requestGossips = findField(request, "gossips", List.class);

            Class<?> detector = classLoader.loadClass("io.scalecube.cluster.fdetector.FailureDetectorImpl");
            detectorMembers = findField(detector, "pingMembers", List.class);
            detectorMemberIndex = findField(detector, "pingMemberIndex", int.class);
        } catch (ReflectiveOperationException | InaccessibleObjectException | LinkageError e) {
            throw createVersionError(e);
        }
    }

    Object createPingData(PingFields fields) {
        Object pingData = newInstance(pingConstructor, fields.from(), fields.to(), fields.issuer());
        if (fields.destinationGone()) {
            writeField(pingAckType, pingData, destinationGone);
        }
        return pingData;
    }

    PingFields readPingData(Object pingData) {
        return new PingFields(
                (Member) readField(pingFrom, pingData),
                (Member) readField(pingTo, pingData),
                (Member) readField(pingIssuer, pingData),
                destinationGone.equals(readField(pingAckType, pingData)));
    }

    Object createGossipRequest(List<GossipFields> gossips, String senderId) {
        List<Object> instances = gossips.stream()
                .map(gossip -> newInstance(gossipConstructor, gossip.originId(), gossip.message(), gossip.sequence()))
                .toList();
        return newInstance(requestConstructor, instances, senderId);
    }

    List<GossipFields> readGossipRequest(Object request) {
        List<?> gossips = (List<?>) readField(requestGossips, request);
        return gossips.stream()
                .map(gossip -> new GossipFields(
                        (String) readField(gossipOriginId, gossip), (long) readField(gossipSequence, gossip), (Message)
                                readField(gossipMessage, gossip)))
                .toList();
    }

    /**
     * Runs {@code pingTask} with the detector's round-robin index at {@code memberId}, and then restores the index.
     * Does nothing if the detector has no such member.
     */
    void runWithPingTarget(FailureDetectorImpl detector, String memberId, Runnable pingTask) {
        List<?> members = (List<?>) readField(detectorMembers, detector);
        Object savedIndex = readField(detectorMemberIndex, detector);
        for (int index = 0; index < members.size(); index++) {
            if (members.get(index) instanceof Member member && member.id().equals(memberId)) {
                writeField(detectorMemberIndex, detector, index);
                pingTask.run();
                writeField(detectorMemberIndex, detector, savedIndex);
                return;
            }
        }
    }

    private static Constructor<?> findConstructor(Class<?> owner, Class<?>... parameterTypes)
            throws NoSuchMethodException {
        Constructor<?> constructor = owner.getDeclaredConstructor(parameterTypes);
        constructor.setAccessible(true);
        return constructor;
    }

    private static Field findField(Class<?> owner, String name, Class<?> expectedType) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        if (!field.getType().equals(expectedType)) {
            throw new NoSuchFieldException(name + " of type " + expectedType.getName());
        }
        field.setAccessible(true);
        return field;
    }

    private static Object newInstance(Constructor<?> constructor, @Nullable Object... arguments) {
        try {
            return constructor.newInstance(arguments);
        } catch (ReflectiveOperationException e) {
            throw createVersionError(e);
        }
    }

    private static Object readField(Field field, Object instance) {
        try {
            return field.get(instance);
        } catch (IllegalAccessException e) {
            throw createVersionError(e);
        }
    }

    private static void writeField(Field field, Object instance, Object value) {
        try {
            field.set(instance, value);
        } catch (IllegalAccessException e) {
            throw createVersionError(e);
        }
    }

    private static LinkageError createVersionError(Throwable cause) {
        return new LinkageError(
                "Ringstream requires io.scalecube:scalecube-cluster " + REQUIRED_VERSION
                        + ", and the version on the class path is incompatible: " + cause,
                cause);
    }
}
