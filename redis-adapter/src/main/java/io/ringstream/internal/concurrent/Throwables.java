package io.ringstream.internal.concurrent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads throwables from code that is not trusted: any of their methods may throw, and their messages may hold data. */
public final class Throwables {
    private static final int MAX_DESCRIPTION_CODE_POINTS = 200;
    /** This limit also ends a cyclic cause chain. */
    private static final int MAX_CAUSE_DEPTH = 16;

    /** A stand-in for another throwable: it has the original's stack trace, and its message starts with the original's class name. */
    private static final class RedactedThrowable extends Throwable {
        private static final long serialVersionUID = 1;

        RedactedThrowable(String description, @Nullable Throwable cause) {
            super(description, cause);
        }

        @Override
        @SuppressWarnings("OverrideThrowableToString") // A stack trace must show the original's class name.
        public String toString() {
            return String.valueOf(getMessage());
        }
    }

    private Throwables() {}

    /**
     * Describes a throwable.
     *
     * @param throwable any throwable
     * @return its class name and message, as valid Unicode of at most {@value #MAX_DESCRIPTION_CODE_POINTS} code points
     */
    public static String describe(Throwable throwable) {
        try {
            return truncate(throwable.toString());
        } catch (Throwable unreadable) {
            return truncate(throwable.getClass().getName() + " (reading its message threw "
                    + unreadable.getClass().getName() + ")");
        }
    }

    /**
     * Truncates a text to the length of a description.
     *
     * @param text any text
     * @return its first {@value #MAX_DESCRIPTION_CODE_POINTS} code points, with unpaired surrogates replaced
     */
    public static String truncate(String text) {
        int codePointCount = Math.min(text.codePointCount(0, text.length()), MAX_DESCRIPTION_CODE_POINTS);
        return new String(
                text.substring(0, text.offsetByCodePoints(0, codePointCount)).getBytes(UTF_8), UTF_8);
    }

    /**
     * Makes a throwable safe to pass to a logger.
     *
     * @param throwable any throwable
     * @return {@code throwable} if it can be printed, or else a copy without the messages that cannot be read
     */
    public static Throwable toLoggable(Throwable throwable) {
        return isPrintable(throwable, MAX_CAUSE_DEPTH) ? throwable : redact(throwable, _ -> true);
    }

    /**
     * Removes messages from a cause chain.
     *
     * @param throwable any throwable
     * @param keepsMessage selects the throwables whose messages are kept
     * @return a copy with the class names and stack traces of the whole chain
     */
    public static Throwable redact(Throwable throwable, Predicate<Throwable> keepsMessage) {
        Throwable copy = null;
        for (Throwable original : getCauseChain(throwable).reversed()) {
            copy = new RedactedThrowable(
                    keepsMessage.test(original)
                            ? describe(original)
                            : original.getClass().getName(),
                    copy);
            try {
                copy.setStackTrace(original.getStackTrace());
            } catch (Throwable unreadable) {
                copy.setStackTrace(new StackTraceElement[0]);
            }
        }
        return requireNonNull(copy);
    }

    /**
     * Lists a cause chain.
     *
     * @param throwable any throwable
     * @return {@code throwable}, followed by as many of its causes as can be read
     */
    public static List<Throwable> getCauseChain(Throwable throwable) {
        List<Throwable> chain = new ArrayList<>();
        for (Throwable next = throwable; next != null && chain.size() < MAX_CAUSE_DEPTH; next = getCauseOrNull(next)) {
            chain.add(next);
        }
        return chain;
    }

    private static @Nullable Throwable getCauseOrNull(Throwable throwable) {
        try {
            return throwable.getCause();
        } catch (Throwable unreadable) {
            return null;
        }
    }

    /** Returns true if none of the methods that loggers call throws. */
    private static boolean isPrintable(Throwable throwable, int remainingDepth) {
        try {
            var _ = throwable.toString();
            var _ = throwable.getMessage();
            var _ = throwable.getStackTrace();
            List<Throwable> nested = new ArrayList<>(List.of(throwable.getSuppressed()));
            if (throwable.getCause() != null) {
                nested.add(throwable.getCause());
            }
            return remainingDepth > 0 && nested.stream().allMatch(inner -> isPrintable(inner, remainingDepth - 1));
        } catch (Throwable unreadable) {
            return false;
        }
    }
}
