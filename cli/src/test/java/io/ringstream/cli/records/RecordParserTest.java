package io.ringstream.cli.records;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.cli.records.RecordParser.MalformedRecordException;
import io.ringstream.cli.records.RecordParser.ParsedRecord;
import java.util.HexFormat;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RecordParserTest {
    @Test
    void numbersAndBooleansKeepTheirLiteralText() throws MalformedRecordException {
        assertEquals(
                new ParsedRecord("42", Map.of("a", "12.50", "b", "1e3", "c", "true", "d", "12345678901234567890123")),
                parseRecord("{'Fields':{'a':12.50,'b':1e3,'c':true,'d':12345678901234567890123},'KEY':42}"));
    }

    @Test
    void keyMayBeAbsentNullEmptyOrBinary() throws MalformedRecordException {
        assertEquals(new ParsedRecord(null, Map.of()), parseRecord("{'fields':{}}"));
        assertEquals(
                new ParsedRecord(null, Map.of()), parseRecord("{'key':null,'fields':{},'id':'1-2-3','partition':1}"));
        assertEquals(new ParsedRecord("", Map.of("", "")), parseRecord("{'key':'','fields':{'':''}}"));
        assertArrayEquals(new byte[] {-1, 0}, (byte[])
                parseRecord("{'key':{'base64':'/wA='},'fields':{}}").key());
    }

    @Test
    void decodesEscapedSurrogatePairsInNamesAndValues() throws MalformedRecordException {
        String pair = "\\ud83d\\ude00";
        assertEquals(
                new ParsedRecord("😀", Map.of("😀", "😀")),
                parseRecord("{'key':'" + pair + "','fields':{'" + pair + "':'" + pair + "'}}"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            [{'fields':{}}]                            | not a JSON object
            {'key':'k'}                                | "fields" is missing
            {'kee':'k','fields':{}}                    | "kee" is neither
            {'key':'a','key':'b','fields':{}}          | "key" appears twice
            {'fields':{'a':'1','a':'2'}}               | "a" appears twice
            {'fields':[]}                              | not an object
            {'fields':{'a':null}}                      | "a" is null
            {'fields':{'a':[1]}}                       | "a" is nested
            {'fields':{'a':{'base64':'AA==','b':1}}}   | "a" is nested
            {'fields':{'a':{'base64':'!'}}}            | not valid Base64
            {'fields':{}}{'fields':{}}                 | trailing content
            {'fields':{'a':'b                          | ends before
            {                                          | ends before
            {'fields':{'a':NaN}}                       | token 'NaN'; each
            {'fields':{},}                             | Unexpected character ('}'); each
            {'fields':{'a':b}}                         | not valid JSON near byte
            """)
    void malformedLineIsRejectedWithCause(String line, String expectedMessage) {
        String message = assertThrows(MalformedRecordException.class, () -> parseRecord(line))
                .getMessage();
        assertTrue(message.contains(expectedMessage), message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"e9", "c080", "eda080", "f4908080", "e08080"})
    void invalidUtf8IsRejected(String hex) {
        String invalidBytes = new String(HexFormat.of().parseHex(hex), ISO_8859_1);
        byte[] line = ("{\"fields\":{\"a\":\"x" + invalidBytes + "y\"}}").getBytes(ISO_8859_1);
        String message = assertThrows(
                        MalformedRecordException.class, () -> RecordParser.parseRecord(line, 0, line.length))
                .getMessage();
        assertTrue(message.contains("not UTF-8"), message);
    }

    @Test
    void corruptedLineThrowsOnlyMalformedRecordException() {
        byte[] validLine =
                "{\"key\":{\"base64\":\"/wA=\"},\"fields\":{\"é\":\"\\u00e9\",\"n\":-1.5},\"id\":[{}]}".getBytes(UTF_8);
        Random random = new Random(1);
        int malformedCount = 0;
        for (int i = 0; i < 5000; i++) {
            byte[] line = validLine.clone();
            line[random.nextInt(line.length)] = validLine[random.nextInt(line.length)];
            try {
                RecordParser.parseRecord(line, 0, random.nextBoolean() ? line.length : random.nextInt(line.length));
            } catch (MalformedRecordException expected) {
                malformedCount++;
            }
        }
        assertTrue(malformedCount > 2500 && malformedCount < 5000, malformedCount + " lines were malformed");
    }

    private static ParsedRecord parseRecord(String line) throws MalformedRecordException {
        byte[] bytes = line.replace('\'', '"').getBytes(UTF_8);
        return RecordParser.parseRecord(bytes, 0, bytes.length);
    }
}
