package io.ringstream.internal.rpc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.protobuf.ByteString;
import io.ringstream.internal.metadata.CommittedPosition;

/**
 * A group's lease on one partition, as lease.lua stores it.
 *
 * @param segmentId the segment in which it was last written
 * @param revision counts its writes within that segment
 * @param token the fencing token of its last owner
 * @param owned that owner has not released it; it may have expired nevertheless
 * @param expiryMillis by the head's clock; the session that the lease is bound to can extend it
 * @param crashCount how many consecutive owners have let it expire
 * @param owner the id of its last owner
 * @param progress the group's committed position
 * @param encoded the stored value, which is replicated unchanged
 */
public record Lease(
        long segmentId,
        long revision,
        long token,
        boolean owned,
        long expiryMillis,
        int crashCount,
        String owner,
        CommittedPosition progress,
        ByteString encoded) {

    /** The space-separated fields in front of the committed position. */
    private static final int TEXT_FIELD_COUNT = 9;

    /**
     * Parses a stored lease.
     *
     * @param bytes a value of a partition's groups hash
     * @return the lease
     * @throws io.ringstream.RingstreamException if its committed position is corrupt
     */
    public static Lease parse(byte[] bytes) {
        String[] fields = new String(bytes, ISO_8859_1).split(" ", TEXT_FIELD_COUNT + 1);
        return new Lease(
                Long.parseLong(fields[0]),
                Long.parseLong(fields[1]),
                Long.parseLong(fields[2]),
                !fields[3].equals("0"),
                Long.parseLong(fields[4]),
                Integer.parseInt(fields[6]),
                fields[7],
                CommittedPosition.decode(ByteString.copyFrom(fields[TEXT_FIELD_COUNT], ISO_8859_1)),
                ByteString.copyFrom(bytes));
    }

    /** Returns whichever of this lease and {@code other} was written later. */
    public Lease selectNewer(Lease other) {
        return isAtLeastAsNewAs(other) ? this : other;
    }

    /** Returns whichever of this lease and {@code other} was written earlier. */
    public Lease selectOlder(Lease other) {
        return isAtLeastAsNewAs(other) ? other : this;
    }

    private boolean isAtLeastAsNewAs(Lease other) {
        return segmentId > other.segmentId || (segmentId == other.segmentId && revision >= other.revision);
    }
}
