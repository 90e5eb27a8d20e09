package io.ringstream.testkit;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The result of verifying one reader against a {@link Ledger}.
 *
 * @param reader the name of the consumer group or replay
 * @param published the number of started publishes
 * @param acknowledged the number of publishes with the outcome {@code STORED}
 * @param notWritten the number of publishes with the outcome {@code NOT_WRITTEN}
 * @param unknown the number of publishes with the outcome {@code UNKNOWN}
 * @param delivered the number of distinct published records that the reader received
 * @param violations one entry for each kind of violation that occurred
 */
public record Report(
        String reader,
        long published,
        long acknowledged,
        long notWritten,
        long unknown,
        long delivered,
        Map<Violation, Finding> violations) {

    /** Creates a report with an immutable copy of {@code violations}. */
    public Report {
        violations = Map.copyOf(violations);
    }

    /**
     * The occurrences of one kind of violation.
     *
     * @param count the number of occurrences
     * @param examples descriptions of the first five occurrences at most
     */
    public record Finding(long count, List<String> examples) {
        static final Finding NONE = new Finding(0, List.of());

        /** Creates a finding with an immutable copy of {@code examples}. */
        public Finding {
            examples = List.copyOf(examples);
        }
    }

    /**
     * Counts the violations of one kind.
     *
     * @param kind the kind of violation
     * @return the number of occurrences, or 0 if there is none
     */
    public long count(Violation kind) {
        return violations.getOrDefault(kind, Finding.NONE).count();
    }

    /**
     * Counts lost records.
     *
     * @return the number of {@link Violation#LOST} violations
     */
    public long lost() {
        return count(Violation.LOST);
    }

    /**
     * Counts redeliveries.
     *
     * @return the number of {@link Violation#DUPLICATED} violations
     */
    public long duplicated() {
        return count(Violation.DUPLICATED);
    }

    /**
     * Counts reordered records.
     *
     * @return the number of {@link Violation#OUT_OF_ORDER} violations
     */
    public long outOfOrder() {
        return count(Violation.OUT_OF_ORDER);
    }

    /**
     * Tests for violations.
     *
     * @param tolerated the kinds of violation to ignore
     * @return true if no other kind occurred
     */
    public boolean isClean(Violation... tolerated) {
        return List.of(tolerated).containsAll(violations.keySet());
    }

    /**
     * Asserts that {@link #isClean} is true.
     *
     * @param tolerated the kinds of violation to ignore
     * @throws AssertionError if another kind occurred; its message is this report
     */
    public void assertClean(Violation... tolerated) {
        if (!isClean(tolerated)) {
            throw new AssertionError(this);
        }
    }

    @Override
    public String toString() {
        StringBuilder text =
                new StringBuilder(reader + ": " + published + " published, " + acknowledged + " acknowledged, "
                        + notWritten + " not written, " + unknown + " unknown, " + delivered + " delivered");
        for (Violation kind : Violation.values()) {
            Finding finding = violations.get(kind);
            if (finding != null) {
                text.append("\n  ").append(kind.name().toLowerCase(Locale.ROOT).replace('_', ' '));
                text.append(": ").append(finding.count());
                finding.examples().forEach(example -> text.append("\n    ").append(example));
            }
        }
        return text.toString();
    }
}
