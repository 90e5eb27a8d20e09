package io.ringstream.testkit;

import io.ringstream.testkit.Report.Finding;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Counts violations by kind, and keeps the descriptions of the first {@code MAX_EXAMPLES} of each kind. */
final class ViolationCollector {
    private static final int MAX_EXAMPLES = 5;

    private final Map<Violation, Finding> findingsByKind = new EnumMap<>(Violation.class);

    void add(Violation kind, Supplier<String> example) {
        Finding previous = findingsByKind.getOrDefault(kind, Finding.NONE);
        List<String> examples = previous.examples();
        if (examples.size() < MAX_EXAMPLES) {
            examples = new ArrayList<>(examples);
            examples.add(example.get());
        }
        findingsByKind.put(kind, new Finding(previous.count() + 1, examples));
    }

    ViolationCollector copy() {
        ViolationCollector copy = new ViolationCollector();
        copy.findingsByKind.putAll(findingsByKind);
        return copy;
    }

    Map<Violation, Finding> getFindingsByKind() {
        return findingsByKind;
    }
}
