package auth

// AwaitFetches returns when the fetches that are running have ended.
func (o *OIDC) AwaitFetches() {
	for _, i := range o.issuers {
		i.discovery.mu.Lock()
		fetching := i.discovery.fetching
		i.discovery.mu.Unlock()
		if fetching != nil {
			<-fetching
		}
	}
}
