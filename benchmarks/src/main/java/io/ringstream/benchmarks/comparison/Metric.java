package io.ringstream.benchmarks.comparison;

import static io.ringstream.benchmarks.comparison.SystemUnderTest.JEDIS;
import static io.ringstream.benchmarks.comparison.SystemUnderTest.KAFKA;
import static io.ringstream.benchmarks.comparison.SystemUnderTest.LETTUCE;
import static io.ringstream.benchmarks.comparison.SystemUnderTest.SPRING;

import java.util.List;
import java.util.Locale;

/** The measured quantities and their targets. Each constant's name, in lower case, is a command-line argument. */
enum Metric {
    WRITE("Acknowledged writes", Unit.RATE),
    READ("Handled and committed", Unit.RATE),
    BOTH("Concurrent write and read, end to end", Unit.RATE),
    ADD("One blocking add, p50", Unit.MICROS),
    LATENCY("Publish to handler at 10,000/s, p99", Unit.MICROS),
    THREADS("Blocking add from 48 threads", Unit.RATE),
    PLAIN("Writes in the plain format", Unit.RATE),
    MEMORY("Redis memory per record and replica", Unit.BYTES),
    ALONE("Redis memory per unbatched record and replica", Unit.BYTES);

    enum Unit {
        RATE("records/s"),
        MICROS("µs"),
        BYTES("bytes");

        final String symbol;

        Unit(String symbol) {
            this.symbol = symbol;
        }
    }

    /**
     * A bound on Ringstream's value divided by the best value among {@code baselines}. {@code ratio} is a minimum for
     * rates and a maximum otherwise; 0 reports the comparison without a bound.
     */
    record Target(List<SystemUnderTest> baselines, double ratio) {}

    final String title;
    final Unit unit;

    Metric(String title, Unit unit) {
        this.title = title;
        this.unit = unit;
    }

    List<Target> getTargets() {
        return switch (this) {
            case WRITE, READ, BOTH -> List.of(new Target(List.of(JEDIS, LETTUCE, SPRING, KAFKA), 2));
            case ADD ->
                List.of(
                        new Target(List.of(KAFKA), 0.5),
                        new Target(List.of(LETTUCE), 3),
                        new Target(List.of(JEDIS), 0));
            case LATENCY -> List.of(new Target(List.of(KAFKA), 0.5), new Target(List.of(JEDIS), 0));
            case THREADS -> List.of(new Target(List.of(SPRING), 1));
            case PLAIN -> List.of(new Target(List.of(JEDIS), 0.4));
            case MEMORY -> List.of(new Target(List.of(JEDIS), 1.1));
            case ALONE -> List.of(new Target(List.of(JEDIS), 0));
        };
    }

    boolean appliesTo(SystemUnderTest system) {
        return system == SystemUnderTest.RINGSTREAM
                || getTargets().stream().anyMatch(target -> target.baselines().contains(system));
    }

    boolean isHigherBetter() {
        return unit == Unit.RATE;
    }

    String getLabel() {
        return title + ", " + unit.symbol;
    }

    /** Returns the command-line argument that selects this metric. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
