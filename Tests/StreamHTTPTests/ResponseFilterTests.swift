import Testing

@testable import Stream

/// URLSession on Linux cannot be told to trust a test's certificate, so a tunnel that works is tested here.
struct ResponseFilterTests {
    let tunnelOpened = FeedResponse(statusCode: 200)
    let origin = FeedResponse(statusCode: 500)

    @Test func theOriginsResponseReplacesTheProxys() {
        var filter = ResponseFilter.expectingProxyOrOrigin
        let passed = [filter.take(tunnelOpened), filter.take(origin), filter.confirm(), filter.confirm(origin)]
        #expect(passed == [nil, origin, nil, nil])
    }

    @Test func inAReusedTunnelTheBodyConfirmsTheOnlyResponse() {
        var filter = ResponseFilter.expectingProxyOrOrigin
        let passed = [filter.take(origin), filter.confirm(), filter.confirm()]
        #expect(passed == [nil, origin, nil])
    }
}
