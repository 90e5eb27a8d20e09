package io.ringstream.internal.dispatch;

import io.ringstream.internal.metadata.CommittedPosition;
import org.jspecify.annotations.Nullable;

/** Encodes one partition's commits, and reuses the bytes while the position is unchanged. On the event loop. */
final class CommitEncoder {
    private CommittedPosition lastPosition;
    private byte @Nullable [] lastBytes;

    CommitEncoder(CommittedPosition startPosition) {
        this.lastPosition = startPosition;
    }

    /** The position that was encoded last, or the start position. */
    CommittedPosition getLastPosition() {
        return lastPosition;
    }

    byte[] encodePosition(CommittedPosition position) {
        byte[] bytes = lastBytes != null && position.equals(lastPosition) ? lastBytes : position.encode();
        lastPosition = position;
        lastBytes = bytes;
        return bytes;
    }
}
