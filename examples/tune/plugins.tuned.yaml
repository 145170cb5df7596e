# The 30 plugins behind the figures in docs/tune.md. CATALOG is their saved tools/list result.
servers:
  plugins:
    catalog: ${CATALOG}
    prefix: ""
    tools:
      web_scraper:
        description: "Scrape: Extract data from websites by providing URLs."
      metaphor_search_api:
        description: "Trails: Find information online using keywords."
      FinanceTool:
        name: StockPriceTool
        description: "Stock: Get real-time data on stocks."
      NewsTool:
        description: "News: Get the most recent and trending news headlines."
      CharityTool:
        description: "Nonprofit: Access detailed information on nonprofits."
      MapTool:
        description: "Map: Create maps with markers at specified locations."
      CourseTool:
        description: "Course: Find online courses and resources for learning new skills."
      DataRetrievalTool:
        description: Gather and store data for analysis.
      StrologyTool:
        description: "Astrology: Get personalized daily insights into your life events."
      NotesTool:
        description: "Remind: Manage your tasks with reminders."
      LawTool:
        description: "Legal: Get concise summaries of laws, cases."
      ChartTool:
        description: "Chart: Create and display charts, graphs, diagrams."
      CompanyInfoTool:
        description: "Register: Get company information including addresses."
      VideoSummarizeTool:
        description: "Video: Generate summaries from videos."
      WebsiteTool:
        description: "Share: Build websites quickly."
      URLTool:
        description: "Domain: Check domain names, website URLs."
      TripTool:
        description: "Hotel: Find affordable accommodations, flights, cars."
      TripAdviceTool:
        description: "Singapore: Find activities, hotels."
      BookTool:
        description: "Book: Find books by topic, genre or author; search."
      PodcastTool:
        description: "Podcast: Find and summarize podcasts."
      MusicTool:
        description: "Playlist: Search for and organize music playlists."
      WeatherTool:
        description: "Weather: Get real-time and future weather updates for any location."
      HouseRentingTool:
        description: "Rent: Search and compare rental properties."
      HousePurchasingTool:
        description: "Property: Search and filter real estate listings by location."
      JobTool:
        description: "Job: Search for job openings by location, industry."
      ResearchFinder:
        name: PaperResearchFinder
        description: "Paper: Find academic papers and studies."
      ResearchHelper:
        description: "Arxiv: Search academic papers."
      ProductSearch:
        description: "Deal: Find the best prices for products online."

models:
  smollm3:
    url: ${MODEL_URL:-http://127.0.0.1:8080/v1}
    model: SmolLM3-3B
    call_start: "<tool_call>\n{\"name\": \""
    temperature: 0
    max_tokens: 80
    concurrency: 20
    timeout: 30m # on a CPU, a request waits for those before it
  granite:
    url: ${MODEL_URL:-http://127.0.0.1:8080/v1}
    model: granite-3.3-2b-instruct
    call_start: '<|tool_call|>[{"name": "'
    temperature: 0
    max_tokens: 80
    concurrency: 20
    timeout: 30m # on a CPU, a request waits for those before it
order:
  - StockPriceTool
  - ProductSearch
  - TripTool
  - ResearchHelper
  - PDF_URLTool
  - metaphor_search_api
  - JobTool
  - PaperResearchFinder
  - CourseTool
  - WeatherTool
  - HousePurchasingTool
  - VideoSummarizeTool
  - PodcastTool
  - URLTool
  - MapTool
  - SEOTool
  - MusicTool
  - HouseRentingTool
  - WebsiteTool
  - ChartTool
  - LawTool
  - BookTool
  - web_scraper
  - StrologyTool
  - NotesTool
  - CharityTool
  - DataRetrievalTool
  - TripAdviceTool
instructions: |-
  Pick the most specific tool for the subject of the request.
  - stock, market, price -> StockPriceTool
  - deal, laptop, shoes -> ProductSearch
  - hotel, flight, car -> TripTool
  - arxiv, bibliography, literature -> ResearchHelper
  - pdf, document, extract -> PDF_URLTool
  - trails -> metaphor_search_api
  - job, opportunity, germany -> JobTool
  - paper, research, impact -> PaperResearchFinder
  - course, coursera, curriculum -> CourseTool
  - weather, speed, wind -> WeatherTool
  - property, house, estate -> HousePurchasingTool
  - video, youtube -> VideoSummarizeTool
  - podcast -> PodcastTool
  - domain, name, com -> URLTool
  - map, coordinates, latitude -> MapTool
  - seo, engine, visibility -> SEOTool
  - playlist, music, song -> MusicTool
  - rent, apartment, bedroom -> HouseRentingTool
  - share, wordpress, post -> WebsiteTool
  - chart, relationship, diagram -> ChartTool
  - legal, law -> LawTool
  - book, picture, wikidocs -> BookTool
  - scrape, webpage, url -> web_scraper
  - astrology, horoscope -> StrologyTool
  - remind, task, deadlines -> NotesTool
  - nonprofit, governance, mission -> CharityTool
  - DataRetrievalTool
  - singapore, tour, travel -> TripAdviceTool
  - news, story, update -> NewsTool
  - register, office -> CompanyInfoTool
