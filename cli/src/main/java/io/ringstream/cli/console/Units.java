package io.ringstream.cli.console;

import io.ringstream.RecordId;
import io.ringstream.Start;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Parses and formats durations, sizes, counts and stream positions. */
public final class Units {
    /** The accepted formats of a {@link Start} option, for help texts. */
    public static final String POSITION_FORMATS =
            "beginning, end, a time like 2027-01-31T09:00Z, an age like 2h, or a record's id";

    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,18}(?:\\.\\d{1,9})?) ?([a-z]*)");
    private static final Map<String, Long> MILLIS_PER_UNIT =
            Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "min", 60_000L, "h", 3_600_000L, "d", 86_400_000L);
    private static final Map<String, Long> BYTES_PER_UNIT = Map.of(
            "", 1L,
            "b", 1L,
            "kb", 1000L,
            "mb", 1_000_000L,
            "gb", 1_000_000_000L,
            "tb", 1_000_000_000_000L,
            "kib", 1L << 10,
            "mib", 1L << 20,
            "gib", 1L << 30,
            "tib", 1L << 40);

    private Units() {}

    /** Converts an option value such as {@code 2GiB} to bytes. */
    public static final class SizeConverter implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return parseQuantity(text, BYTES_PER_UNIT, "a size like 500MB or 2GiB");
        }
    }

    /**
     * Parses a duration, rounding up to milliseconds.
     *
     * @param text a number and a unit, such as {@code 30s}
     * @return the duration
     * @throws TypeConversionException if {@code text} is malformed or too large
     */
    public static Duration parseDuration(String text) {
        return Duration.ofMillis(parseQuantity(text, MILLIS_PER_UNIT, "a duration like 500ms, 30s, 5m, 2h or 7d"));
    }

    /**
     * Parses a stream position.
     *
     * @param text a value in one of the {@link #POSITION_FORMATS}
     * @return the position; an age is relative to the current time
     * @throws TypeConversionException if {@code text} is malformed, or is a time without a zone offset
     */
    public static Start parseStart(String text) {
        String normalized = text.strip().toLowerCase(Locale.ROOT);
        if (normalized.equals("beginning") || normalized.equals("start")) {
            return Start.BEGINNING;
        }
        if (normalized.equals("end")) {
            return Start.END;
        }
        // The second component distinguishes a record id (epoch milliseconds) from a date (a two-digit month).
        if (normalized.matches("\\d+-\\d{3,}-\\d+")) {
            return Start.at(RecordId.parse(normalized));
        }
        if (!normalized.matches("\\d{4}-.*")) {
            return Start.at(
                    Instant.now().minusMillis(parseQuantity(text, MILLIS_PER_UNIT, "one of " + POSITION_FORMATS)));
        }
        try {
            return Start.at(
                    OffsetDateTime.parse(normalized.replaceFirst(" ", "T")).toInstant());
        } catch (DateTimeParseException e) {
            throw new TypeConversionException(
                    "'" + text + "' is not a time with its zone, like 2027-01-31T09:00Z or 2027-01-31T10:00+01:00");
        }
    }

    private static long parseQuantity(String text, Map<String, Long> units, String expectedFormat) {
        Matcher matcher = QUANTITY.matcher(text.strip().toLowerCase(Locale.ROOT));
        // "M" is rejected: a retention of "6M" (months) would otherwise be parsed as six minutes.
        Long unit = matcher.matches() && !text.strip().endsWith("M") ? units.get(matcher.group(2)) : null;
        if (unit == null) {
            throw new TypeConversionException("'" + text + "' is not " + expectedFormat);
        }
        try {
            // Rounding down could give zero, which means unlimited.
            return new BigDecimal(matcher.group(1))
                    .multiply(BigDecimal.valueOf(unit))
                    .setScale(0, RoundingMode.UP)
                    .longValueExact();
        } catch (ArithmeticException e) {
            throw new TypeConversionException("'" + text + "' is too large");
        }
    }

    /**
     * Formats a size in the largest binary unit that does not exceed it.
     *
     * @param bytes the size in bytes
     * @return text such as "1.5 MiB"
     */
    public static String formatBytes(long bytes) {
        int power = (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10;
        return power == 0
                ? bytes + " B"
                : formatDecimal(bytes, 1L << (10 * power)) + " " + "KMGTPE".charAt(power - 1) + "iB";
    }

    /**
     * Formats a duration in the largest unit that does not exceed it.
     *
     * @param duration the duration
     * @return text such as "7 d"
     */
    public static String formatDuration(Duration duration) {
        for (String name : new String[] {"d", "h", "min", "s"}) {
            long unit = MILLIS_PER_UNIT.getOrDefault(name, 1L);
            if (duration.toMillis() >= unit) {
                return formatDecimal(duration.toMillis(), unit) + " " + name;
            }
        }
        return duration.toMillis() + " ms";
    }

    /**
     * Formats a count with its noun.
     *
     * @param number the count
     * @param noun a singular noun whose plural ends in "s"
     * @return text such as "1 record" or "1,200 records"
     */
    public static String formatCount(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    /**
     * Formats an enum constant for text and JSON output.
     *
     * @param constant the constant
     * @return its name in lower case with hyphens, such as "not-written"
     */
    public static String formatEnum(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private static String formatDecimal(long amount, long unit) {
        return String.format(Locale.ROOT, "%.1f", (double) amount / unit).replaceFirst("\\.0$", "");
    }
}
