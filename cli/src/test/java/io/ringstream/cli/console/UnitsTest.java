package io.ringstream.cli.console;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.ringstream.RecordId;
import io.ringstream.Start;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class UnitsTest {
    @Test
    void parsesFractionsWhitespaceAndAnyCase() {
        assertEquals(Duration.ofMinutes(90), Units.parseDuration(" 1.5 H"));
        assertEquals(Duration.ofMillis(1), Units.parseDuration("0.1ms"));
        assertEquals(500_000_000L, new Units.SizeConverter().convert("500mb"));
        assertEquals(2L << 30, new Units.SizeConverter().convert("2 GiB"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "7", "-1s", "1,5h", "6M", "999999999999999999d"})
    void rejectsInvalidOrAmbiguousDuration(String text) {
        assertThrows(TypeConversionException.class, () -> Units.parseDuration(text));
    }

    @Test
    void parsesEachPositionFormat() {
        Start expected = Start.at(Instant.parse("2027-01-31T09:00:00Z"));
        assertEquals(Start.END, Units.parseStart("End"));
        assertEquals(expected, Units.parseStart("2027-01-31T09:00Z"));
        assertEquals(expected, Units.parseStart("2027-01-31 10:00:00+01:00"));
        assertEquals(Start.at(new RecordId(2027, 1767225600000L, 31)), Units.parseStart("2027-1767225600000-31"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"2027-01-31", "2027-01-31T09:00", "31-01-2027", "1767225600000", "yesterday"})
    void rejectsTimeWithoutZoneOffset(String text) {
        assertThrows(TypeConversionException.class, () -> Units.parseStart(text));
    }

    @Test
    void formatsInLargestUnit() {
        assertEquals("1023 B", Units.formatBytes(1023));
        assertEquals("1.5 MiB", Units.formatBytes(3 << 19));
        assertEquals("7 d", Units.formatDuration(Duration.ofDays(7)));
        assertEquals("999 ms", Units.formatDuration(Duration.ofMillis(999)));
    }
}
