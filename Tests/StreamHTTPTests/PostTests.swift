import Foundation
import Stream
import StreamTesting
import Testing

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

struct PostTests {
    let script = Script()
    let notes = (1...3).map(Note.init).publisher

    private var bodies: [String] { script.requests.map { String(decoding: $0.body ?? Data(), as: UTF8.self) } }

    @Test func postsTheNextValueWhenTheLastIsAccepted() {
        let accepted = script.start(notes.post(to: feedURL, options: script.options()))
        script.wait(10)
        #expect(bodies == [json(1)] && accepted.values.isEmpty)
        #expect(script.call.request.method == "POST")
        #expect(script.call.request.headers["Content-Type"] == "application/json")
        for status in [201, 204, 303] { script.reply(status) }
        #expect(bodies == (1...3).map(json) && accepted.ids == [1, 2, 3] && accepted.isFinished)
    }

    @Test func retryingIsOptIn() {
        let once = script.start(notes.post(to: feedURL, options: script.options { $0.retry = nil }))
        script.reply(503)
        #expect((once.error as? FeedError)?.statusCode == 503)
        let patient = script.start(notes.post(to: feedURL, options: script.options()))
        script.end(URLError(.networkConnectionLost))
        script.wait(0.5)
        script.reply(202)
        #expect(bodies == [1, 1, 1, 2].map(json) && patient.ids == [1])
    }

    @Test func aDropAfterTheStatusIsNotPostedAgain() {
        let accepted = script.start(notes.post(to: feedURL, options: script.options()))
        script.call.open(200)
        script.end(URLError(.networkConnectionLost))
        #expect(bodies == [1, 2].map(json) && accepted.ids == [1])
    }

    @Test func onlyRedirectsThatKeepTheBodyAreFollowed() {
        let accepted = script.start(notes.post(to: feedURL, options: script.options()))
        script.reply(308, ["Location": "/new"])
        script.reply(301, ["Location": "/newer"])
        #expect(bodies == [1, 1].map(json) && (accepted.error as? FeedError)?.statusCode == 301)
    }

    @Test func anEncodingErrorComesAfterTheValuesBeforeIt() {
        let accepted = script.start([1, Double.nan].publisher.post(to: feedURL, options: script.options()))
        script.reply(200)
        #expect(accepted.values == [1] && accepted.error is EncodingError)
    }
}
