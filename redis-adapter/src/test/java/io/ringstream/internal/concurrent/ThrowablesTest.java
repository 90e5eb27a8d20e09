package io.ringstream.internal.concurrent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class ThrowablesTest {
    private static final class UnreadableException extends RuntimeException {
        private static final long serialVersionUID = 1;

        @Override
        public String getMessage() {
            throw new IllegalStateException("secret");
        }
    }

    @Test
    void printableThrowableIsUnchanged() {
        var failure = new IOException("outer", new IllegalStateException("inner"));

        assertSame(failure, Throwables.toLoggable(failure));
    }

    @Test
    void unreadableCauseOrSuppressedThrowableBecomesPrintable() {
        var suppressing = new IOException("outer");
        suppressing.addSuppressed(new UnreadableException());

        String printed = printToString(Throwables.toLoggable(new IOException("outer", new UnreadableException())));

        assertTrue(printed.contains("IOException: outer") && printed.contains("UnreadableException"), printed);
        assertFalse(printed.contains("secret"), printed);
        assertTrue(printToString(Throwables.toLoggable(suppressing)).contains("IOException: outer"));
    }

    @Test
    void redactionKeepsClassesAndFramesAndEndsACycle() {
        var inner = new IllegalStateException("secret");
        var outer = new IOException("secret", inner);
        inner.initCause(outer);

        String printed = printToString(Throwables.redact(outer, _ -> false));

        assertTrue(printed.contains("Caused by: java.lang.IllegalStateException"), printed);
        assertTrue(printed.contains("redactionKeepsClassesAndFramesAndEndsACycle"), printed);
        assertFalse(printed.contains("secret"), printed);
    }

    @Test
    void descriptionIsTruncatedBetweenCodePoints() {
        String description = Throwables.describe(new IOException("🙂".repeat(500)));

        assertEquals(200, description.codePoints().count());
        assertTrue(description.endsWith("🙂"));
    }

    private static String printToString(Throwable throwable) {
        var text = new StringWriter();
        throwable.printStackTrace(new PrintWriter(text));
        return text.toString();
    }
}
