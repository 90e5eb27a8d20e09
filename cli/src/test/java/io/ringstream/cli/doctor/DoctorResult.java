package io.ringstream.cli.doctor;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.ringstream.Finding;
import io.ringstream.Finding.Check;
import io.ringstream.Finding.Level;
import io.ringstream.Ringstream;
import java.util.List;

/** The findings of one diagnostics run, with assertions on them. */
public record DoctorResult(List<Finding> findings) {
    /** Redis server arguments that cause no warning. */
    static final String[] RECOMMENDED_ARGS = {"--maxmemory", "64mb", "--appendonly", "yes", "--appendfsync", "no"};

    public static String[] getRecommendedArgs() {
        return RECOMMENDED_ARGS.clone();
    }

    public static DoctorResult diagnose(String... uris) {
        return new DoctorResult(Ringstream.builder().redis(uris).diagnose());
    }

    /** Asserts that a matching finding exists, and that it has a fix exactly if it is a warning or an error. */
    public DoctorResult assertFinding(Check check, Level level, String expectedText) {
        Finding match = findings.stream()
                .filter(finding -> finding.check() == check
                        && finding.level() == level
                        && finding.message().contains(expectedText))
                .findFirst()
                .orElseThrow(() ->
                        new AssertionError("No " + check + " " + level + " '" + expectedText + "' in " + findings));
        assertEquals(level.compareTo(Level.WARNING) < 0, match.fix().isEmpty());
        return this;
    }

    public List<Finding> getProblems() {
        return findings.stream().filter(finding -> !finding.fix().isEmpty()).toList();
    }
}
