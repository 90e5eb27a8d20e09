package io.ringstream.internal.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.lettuce.ExternalStreamClient;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.UnaryOperator;

/**
 * A consumer group of the external stream.
 *
 * @param name the group's name
 * @param lastDeliveredId the group has finished every entry up to this id, except {@code pendingIds}
 * @param pendingIds the entries that were delivered and not acknowledged
 */
record SourceGroup(String name, Position lastDeliveredId, NavigableSet<Position> pendingIds) {
    /** The limit for all groups together, because pending entries are stored in the cluster state, in the start positions. */
    private static final int MAX_PENDING_ENTRIES = 100_000;

    private static final String ADVICE = "; correct that, or import without groups";

    /** Reads each last delivered id before the pending entries, so that an entry delivered in between counts as unfinished. */
    static List<SourceGroup> readAll(ExternalStreamClient sourceClient, UnaryOperator<String> nameValidator) {
        List<SourceGroup> groups = new ArrayList<>();
        int remainingCount = MAX_PENDING_ENTRIES;
        for (ExternalStreamClient.ConsumerGroup group : sourceClient.fetchGroups()) {
            String name = decodeName(group.name(), nameValidator);
            List<Position> pendingIds = group.pendingCount() > remainingCount
                    ? null
                    : sourceClient.fetchPendingIds(group, remainingCount + 1);
            if (pendingIds == null || pendingIds.size() > remainingCount) {
                throw new RingstreamException(
                        Reason.CONFLICT,
                        "group '" + name + "' has " + group.pendingCount()
                                + " pending entries, and an import accepts at most " + MAX_PENDING_ENTRIES
                                + " for all groups together" + ADVICE);
            }
            remainingCount -= pendingIds.size();
            groups.add(new SourceGroup(name, group.lastDeliveredId(), new TreeSet<>(pendingIds)));
        }
        return groups;
    }

    /** Redis keeps the id of a deleted entry pending, although no consumer can receive the entry again. */
    SourceGroup withoutDeletedEntries(ExternalStreamClient sourceClient) {
        return new SourceGroup(name, lastDeliveredId, new TreeSet<>(sourceClient.findExistingIds(pendingIds)));
    }

    private static String decodeName(byte[] nameBytes, UnaryOperator<String> nameValidator) {
        String name = new String(nameBytes, UTF_8);
        try {
            if (!Arrays.equals(name.getBytes(UTF_8), nameBytes)) {
                throw new IllegalArgumentException("a group's name must be UTF-8 text");
            }
            return nameValidator.apply(name);
        } catch (IllegalArgumentException invalidName) {
            throw new RingstreamException(
                    Reason.CONFLICT,
                    "a group of the source cannot be imported: " + invalidName.getMessage() + ADVICE,
                    invalidName);
        }
    }
}
