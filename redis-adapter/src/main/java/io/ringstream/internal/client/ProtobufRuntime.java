package io.ringstream.internal.client;

import com.google.protobuf.ByteString;
import io.ringstream.proto.Storage;

/** Checks the protobuf runtime, whose version the application selects. */
final class ProtobufRuntime {
    private ProtobufRuntime() {}

    /**
     * Rejects a runtime that would otherwise fail only at the first commit with an unfinished record. Releases
     * before 4.26 have no version constant, so this executes the generated code that they cannot link.
     */
    static void requireSupported() {
        try {
            var _ = Storage.CommittedPosition.newBuilder()
                    .addUnfinishedOffsetDeltas(1)
                    .build();
            var _ = Storage.Record.newBuilder()
                    .addNames("")
                    .addValues(ByteString.EMPTY)
                    .build();
        } catch (LinkageError e) {
            throw new IllegalStateException(
                    "the protobuf-java on the class path is not supported; use 3.25.5 or a later 3.25, or 4.28.2 or later",
                    e);
        }
    }
}
