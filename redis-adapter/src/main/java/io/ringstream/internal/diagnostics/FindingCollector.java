package io.ringstream.internal.diagnostics;

import io.ringstream.Finding;
import io.ringstream.Finding.Check;
import io.ringstream.Finding.Level;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Collects findings, and ensures that each check has at least one. */
final class FindingCollector {
    private final Set<Finding> findings;

    FindingCollector(List<Finding> initialFindings) {
        findings = new LinkedHashSet<>(initialFindings);
    }

    /** Returns the number with the singular or the plural of {@code noun}. */
    static String formatCount(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    /** Ignores a repeated finding, such as the failure of a Sentinel that several nodes share. */
    void add(Check check, Level level, String message, String fix) {
        findings.add(new Finding(check, level, message, fix));
    }

    void addError(Check check, String message, String fix) {
        add(check, Level.ERROR, message, fix);
    }

    void addWarning(Check check, String message, String fix) {
        add(check, Level.WARNING, message, fix);
    }

    /** Adds a finding without a fix, unless {@code check} already has a finding. */
    void addIfAbsent(Check check, Level level, String message) {
        if (findings.stream().noneMatch(finding -> finding.check() == check)) {
            findings.add(new Finding(check, level, message, ""));
        }
    }

    /** Marks the checks without a finding as skipped, and returns all findings, by check and then by descending severity. */
    List<Finding> buildReport() {
        for (Check check : Check.values()) {
            addIfAbsent(check, Level.SKIPPED, "not checked, because of the errors found");
        }
        return findings.stream()
                .sorted(Comparator.comparing(Finding::check).thenComparing(Finding::level, Comparator.reverseOrder()))
                .toList();
    }
}
